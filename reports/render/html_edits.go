package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"skilleval/datasets/skills"
	"skilleval/datasets/words"
	"skilleval/reports"
)

// cause is what broke the cases, or without blame what may have.
type cause struct {
	Heading, Text string
	Edits         []editView
	Rest          []string
}

// editView is an edit as a word diff, beside the cases that it broke.
type editView struct {
	Label, Place, Owner, Evidence string
	Together                      bool // it does harm only with the edit before it
	Pieces                        []piece
	Cases                         []reports.Move
	More                          int
}

// piece is a stretch of a word diff.
type piece struct {
	Same, Removed, Added string
	Space                string // follows a change, unmarked
}

// casesBeside is how many cases are listed beside an edit.
const casesBeside = 6

func (v *editView) add(m reports.Move) {
	if len(v.Cases) < casesBeside {
		m.Request = clip(m.Request, 160)
		v.Cases = append(v.Cases, m)
	} else {
		v.More++
	}
}

// blamed shows the culprits. d is nil for blame alone, which knows its cases only by id.
func blamed(b *reports.Blame, d *reports.Diff) *cause {
	c := &cause{Heading: "Cause", Text: b.Text, Rest: blameRest(b, few)}
	moves := map[string]reports.Move{}
	if d != nil {
		for _, m := range d.Moves {
			moves[m.ID] = m
		}
	}
	for i, culprit := range b.Culprits {
		v := editView{
			Label: culpritLabel(culprit), Place: fmt.Sprint(culprit.Pos), Owner: culprit.Owner, Evidence: culpritEvidence(culprit),
			Together: i > 0 && b.Culprits[i-1].Group == culprit.Group, Pieces: wordDiff(culprit.Removed, culprit.Added),
		}
		for _, id := range culprit.Cases {
			m := moves[id]
			m.ID = id
			v.add(m)
		}
		c.Edits = append(c.Edits, v)
	}
	return c
}

// explain returns the cause, if one is known or suspected, and the edits that it does not show.
func explain(d *reports.Diff) (c *cause, rest []editView) {
	near := map[string][]reports.Move{}
	if d.Blame == nil && d.Verdict == reports.Regressed {
		for _, m := range movesOf(d, reports.Broken) {
			for _, name := range m.Skills {
				near[name] = append(near[name], m)
			}
			if m.Took != "" && !slices.Contains(m.Skills, m.Took) {
				near[m.Took] = append(near[m.Took], m)
			}
		}
	}
	named := map[string]bool{}
	for _, f := range d.Findings {
		for _, id := range f.Cases {
			named[id] = true
		}
	}
	var suspects []editView
	for _, e := range textEdits(d) {
		v := editView{Label: e.Label(), Place: fmt.Sprint(e.Pos), Pieces: wordDiff(e.Before, e.After)}
		if e.Field == skills.Order {
			v.Label = "the order of the skills"
		}
		for _, m := range near[e.Skill] {
			v.add(m)
		}
		if slices.ContainsFunc(near[e.Skill], func(m reports.Move) bool { return named[m.ID] }) {
			suspects = append(suspects, v)
		} else {
			rest = append(rest, v)
		}
	}
	if d.Blame != nil {
		return blamed(d.Blame, d), rest
	} else if len(suspects) == 0 {
		return nil, rest
	}
	slices.SortStableFunc(suspects, func(a, b editView) int { return cmp.Compare(len(b.Cases)+b.More, len(a.Cases)+a.More) })
	first := min(len(suspects), 3)
	return &cause{
		Heading: "Likely cause", Edits: suspects[:first],
		Text: "Edits to the skills that lost the broken cases, or took them. skilleval blame puts them to the test.",
	}, append(suspects[first:], rest...)
}

// wordDiff diffs by sentence and then by word, so that unrelated sentences are not shuffled together.
func wordDiff(before, after string) (pieces []piece) {
	const most = 4000
	for _, s := range words.AlignSentences(before, after) {
		if s.Same {
			pieces = appendPiece(pieces, piece{Same: s.After})
			continue
		}
		for _, run := range words.Align(wordsOf(clip(s.Before, most)), wordsOf(clip(s.After, most))) {
			if was, is := strings.Join(run.Before, ""), strings.Join(run.After, ""); run.Same {
				pieces = appendPiece(pieces, piece{Same: is})
			} else {
				pieces = appendPiece(pieces, piece{Removed: was, Added: is})
			}
		}
	}
	for i, p := range pieces {
		const context = 160
		if text := []rune(p.Same); len(text) > 3*context {
			p.Same = string(text[:context]) + " … " + string(text[len(text)-context:])
		}
		pieces[i] = piece{Same: Clean(p.Same), Removed: clip(strings.TrimSpace(p.Removed), most), Added: clip(strings.TrimSpace(p.Added), most)}
		if last := cmp.Or(p.Added, p.Removed); strings.TrimRightFunc(last, unicode.IsSpace) != last {
			pieces[i].Space = " "
		}
	}
	return pieces
}

func appendPiece(pieces []piece, p piece) []piece {
	if last := len(pieces) - 1; last >= 0 && (pieces[last].Same == "") == (p.Same == "") {
		pieces[last] = piece{Same: pieces[last].Same + p.Same, Removed: pieces[last].Removed + p.Removed, Added: pieces[last].Added + p.Added}
		return pieces
	}
	return append(pieces, p)
}

// wordsOf cuts text into words, marks and Chinese characters, each with the space that follows it.
func wordsOf(text string) (list []string) {
	start, inWord := 0, false
	for i, c := range text {
		letter := (unicode.IsLetter(c) || unicode.IsDigit(c) || c == '_' || c == '\'') && !words.Unspaced(c)
		if i > start && !unicode.IsSpace(c) && !unicode.IsMark(c) && (!letter || !inWord) {
			list, start = append(list, text[start:i]), i
		}
		inWord = letter
	}
	if start < len(text) {
		list = append(list, text[start:])
	}
	return list
}
