package harness

import (
	"context"
	"slices"

	"skilleval/reports"
)

// investigation is one search for culprits.
type investigation struct {
	prober
	*reports.Blame
	groups int
}

func (i *investigation) run(ctx context.Context, suspects []*suspect) {
	// A case that failed once may be a fluke, and a single fresh pass is the cheap way to tell.
	unconfirmed := slices.DeleteFunc(slices.Clone(suspects), func(s *suspect) bool { return s.Confirmed })
	for range 2 {
		passed := i.play(ctx, i.mixture(i.atoms), unconfirmed)
		flukes, still := partition(unconfirmed, passed)
		suspects, unconfirmed = slices.DeleteFunc(suspects, func(s *suspect) bool { return slices.Contains(flukes, s) }), still
	}
	i.Broken = ids(suspects)
	for deadEnds := 0; len(suspects) > 0 && i.err == nil; {
		s := suspects[0]
		if len(i.atoms) == 0 || !i.passes(ctx, nil, s) {
			i.Model, suspects = append(i.Model, s.ID), suspects[1:]
			continue
		}
		var explained []*suspect
		// Once there is an answer, a lone case that wavers is not worth a search.
		if deadEnds < mostDeadEnds && (len(i.Culprits) == 0 || !s.unsteady || len(suspects) > 1 && suspects[1].Took == s.Took) {
			if explained = i.explain(ctx, suspects); len(i.Culprits) > 0 && explained == nil {
				deadEnds = mostDeadEnds
			}
		}
		if explained == nil {
			deadEnds++
			i.Unexplained, explained = append(i.Unexplained, s.ID), suspects[:1]
		}
		suspects = slices.DeleteFunc(slices.Clone(suspects), func(s *suspect) bool { return slices.Contains(explained, s) })
	}
}

// explain finds what broke the first suspect, which passes with nothing changed. It returns the
// suspects that undoing it restores, or nil if nothing could be proved.
func (i *investigation) explain(ctx context.Context, suspects []*suspect) []*suspect {
	const mostCauses = 4
	s := suspects[0]
	// Several edits may each be enough, so search on until undoing all that were found helps.
	var causes [][]atom
	rest := i.suspectsFirst(i.atoms, s.Move)
	for len(causes) == 0 || len(rest) > 0 && !i.passes(ctx, rest, s) {
		if len(causes) == mostCauses || i.err != nil {
			return nil
		}
		cause := i.smallestHarm(ctx, rest, s)
		causes, rest = append(causes, cause), without(rest, cause...)
	}
	restored, _ := partition(suspects[1:], i.passing(ctx, rest, suspects[1:]...))
	// A case that wavers anyway would pass half the time, whatever was undone.
	restored = slices.DeleteFunc(restored, func(other *suspect) bool {
		return other.unsteady && other.Took != s.Took && i.passes(ctx, i.atoms, other)
	})
	restored = append([]*suspect{s}, restored...)
	before := len(i.Culprits)
	for _, cause := range causes {
		with, convicted := slices.Concat(rest, cause), len(i.Culprits)
		for _, a := range cause {
			if pair, proven := i.contrast(ctx, with, without(with, a), restored); proven {
				c := i.culprit(a)
				c.Cases, c.Group, c.Without, c.With = ids(restored), i.groups+1, pair.Base, pair.Candidate
				i.convict(c)
			}
		}
		if len(i.Culprits) > convicted {
			i.groups++
		}
		if len(i.Culprits) == before && i.convicted(restored) {
			return restored
		}
	}
	if len(i.Culprits) == before {
		return nil
	}
	return restored
}

// convict adds a culprit, or adds its cases to an earlier finding of the same one.
func (i *investigation) convict(c reports.Culprit) {
	for n, known := range i.Culprits {
		if known.Skill == c.Skill && known.Field == c.Field && known.Parameter == c.Parameter && known.Text == c.Text {
			i.Culprits[n].Cases = append(known.Cases, c.Cases...)
			return
		}
	}
	i.Culprits = append(i.Culprits, c)
}

func (i *investigation) convicted(cases []*suspect) bool {
	return slices.ContainsFunc(i.Culprits, func(c reports.Culprit) bool { return slices.Contains(c.Cases, cases[0].ID) })
}

// smallestHarm returns a smallest set of the atoms that breaks the case, given that all of them
// do and none does not. It finds the shortest harmful prefix, whose last atom must be needed, and
// goes on with the atoms before it until those found are harmful alone.
func (i *investigation) smallestHarm(ctx context.Context, atoms []atom, s *suspect) []atom {
	const mostTogether = 4
	var needed []atom
	for len(atoms) > 0 && len(needed) < mostTogether && (needed == nil || i.passes(ctx, needed, s)) {
		harmless, harmful := 0, len(atoms)
		// The likeliest come first, so short prefixes are tried before halving.
		for harmful-harmless > 1 {
			n := min(2*harmless+1, (harmless+harmful)/2)
			if i.passes(ctx, slices.Concat(needed, atoms[:n]), s) {
				harmless = n
			} else {
				harmful = n
			}
		}
		needed, atoms = append(needed, atoms[harmful-1]), atoms[:harmful-1]
	}
	return needed
}

func partition(cases []*suspect, passed []bool) (passing, failing []*suspect) {
	for i, s := range cases {
		if passed[i] {
			passing = append(passing, s)
		} else {
			failing = append(failing, s)
		}
	}
	return passing, failing
}

func ids(cases []*suspect) []string {
	list := make([]string, len(cases))
	for i, s := range cases {
		list[i] = s.ID
	}
	return list
}
