package render

import (
	"cmp"
	"slices"

	"skilleval/reports"
)

// confusionMap draws the skills of the worst confusions as a grid, and lists the worst pairs.
// A grid of all skills would be unreadable, and nearly empty, in a large library.
type confusionMap struct {
	Columns []string
	Rows    []confusionRow
	Pairs   []confusionCell
	More    int // how many pairs are not listed
	// Partial is true if some confusions are outside the grid, and Compared if there is a baseline.
	Partial, Compared bool
}

type confusionRow struct {
	Label string
	Cells []confusionCell
}

type confusionCell struct {
	Expected, Got string
	Cases, Was    int
	Heat          int // from 1 to 4
}

const (
	gridSize = 12
	// listedPairs keeps the page quick: a large library has thousands of pairs, most of one case.
	listedPairs = 200
)

// newConfusionMap puts the commonest confusions first, or with a baseline those that grew most.
func newConfusionMap(s, base *reports.Summary) *confusionMap {
	if len(s.Confusion) == 0 {
		return nil
	}
	m, was := &confusionMap{Compared: base != nil}, map[[2]string]int{}
	if base != nil {
		for _, c := range base.Confusion {
			was[[2]string{c.Expected, c.Got}] = c.Cases
		}
	}
	for _, c := range s.Confusion {
		m.Pairs = append(m.Pairs, confusionCell{reports.SkillLabel(c.Expected), reports.SkillLabel(c.Got), c.Cases, was[[2]string{c.Expected, c.Got}], 0})
	}
	slices.SortStableFunc(m.Pairs, func(a, b confusionCell) int { return cmp.Compare(b.Cases-b.Was, a.Cases-a.Was) })
	var rows []string
	most := 4
	for _, c := range m.Pairs {
		fits := func(names []string, name string) bool { return len(names) < gridSize || slices.Contains(names, name) }
		if !fits(rows, c.Expected) || !fits(m.Columns, c.Got) {
			m.Partial = true
			continue
		}
		if !slices.Contains(rows, c.Expected) {
			rows, m.Rows = append(rows, c.Expected), append(m.Rows, confusionRow{c.Expected, make([]confusionCell, gridSize)})
		}
		if !slices.Contains(m.Columns, c.Got) {
			m.Columns = append(m.Columns, c.Got)
		}
		m.Rows[slices.Index(rows, c.Expected)].Cells[slices.Index(m.Columns, c.Got)] = c
		most = max(most, c.Cases)
	}
	for i := range m.Rows {
		m.Rows[i].Cells = m.Rows[i].Cells[:len(m.Columns)]
		for j, c := range m.Rows[i].Cells {
			m.Rows[i].Cells[j].Heat = 1 + (4*c.Cases-1)/most
		}
	}
	if len(m.Pairs) > listedPairs {
		m.Pairs, m.More = m.Pairs[:listedPairs], len(m.Pairs)-listedPairs
	}
	return m
}
