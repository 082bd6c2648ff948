package scorers

import (
	"fmt"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/replay"
	"skilleval/scorers/match"
)

// attempt is a call with its place in the trial.
type attempt struct {
	*replay.Call
	turn int
	// retried means that it failed and the model tried that skill again later.
	retried bool
}

func attempts(trace *replay.Trace) []attempt {
	var list []attempt
	for t := range trace.Turns {
		for i := range trace.Turns[t].Calls {
			call := &trace.Turns[t].Calls[i]
			// One later call makes up for one failure.
			if at := slices.IndexFunc(list, func(a attempt) bool { return a.turn < t && a.Skill == call.Skill && a.Failed() && !a.retried }); at >= 0 {
				list[at].retried = true
			}
			list = append(list, attempt{Call: call, turn: t})
		}
	}
	return list
}

func fitsSkill(want datasets.Call, a attempt) bool {
	return !a.Unknown && slices.Contains(want.Skill, a.Skill)
}

// assignment is the best pairing of calls with expected ones.
type assignment struct {
	call  []int     // for each expected call, the index of the attempt that meets it, or -1
	extra []attempt // calls that were neither expected nor excused
}

func (a assignment) whole() bool { return len(a.extra) == 0 && !slices.Contains(a.call, -1) }

// assign pairs the calls that stand first, so that a failed or merely allowed call meets an
// expectation only where no other does.
func assign(c *datasets.Case, want []datasets.Call, got []attempt, fits func(w, g int) bool) assignment {
	var order, excused []int
	for g, a := range got {
		if !a.Unknown && (a.retried || slices.Contains(c.Allow, a.Skill)) {
			excused = append(excused, g)
		} else {
			order = append(order, g)
		}
	}
	standing := len(order)
	order = append(order, excused...)
	result := assignment{call: slices.Repeat([]int{-1}, len(want))}
	for i, w := range match.Pair(len(order), len(want), func(i, w int) bool { return fits(w, order[i]) }) {
		if w >= 0 {
			result.call[w] = order[i]
		} else if i < standing {
			result.extra = append(result.extra, got[order[i]])
		}
	}
	return result
}

// route scores the choice of skills, and names the first call that should not have been made.
func route(t Trial, want []datasets.Call, got []attempt) (score Score, misfired bool) {
	c := t.Case
	var a assignment
	if c.OnlyForbids() {
		for _, call := range got {
			if call.Unknown || slices.Contains(c.Never, call.Skill) {
				a.extra = append(a.extra, call)
			}
		}
	} else {
		a = assign(c, want, got, func(w, g int) bool { return fitsSkill(want[w], got[g]) })
	}
	abstained := c.MayAbstain() && len(a.extra) == 0
	if (a.whole() || abstained) && t.Trace.Ending != replay.Malformed {
		return Check(Routing, ""), false
	}
	score = Score{Metric: Routing, Why: "expected " + expectation(c, want) + ", got " + choice(t.Trace, got)}
	if len(a.extra) > 0 {
		score.Took = a.extra[0].Skill
	} else if len(got) == 0 {
		score.Took = skills.None
	}
	if miss := retrievalMiss(t.Trace, want); miss != "" {
		score.Why += "; " + miss
	} else if t.Trace.Offered != nil && slices.Contains(a.call, -1) {
		score.Why += "; offered, not chosen"
	}
	if len(a.extra) == 0 && len(got) > 0 && len(want) > 1 && t.Trace.Ending == replay.Chose && !got[0].NoArgs && c.MaxTurns != 1 {
		score.Why += " (with no results, the case ends at the first reply; add results to let the model go step by step)"
	}
	return score, len(a.extra) > 0
}

func expectation(c *datasets.Case, want []datasets.Call) string {
	if c.OnlyForbids() {
		return "anything but " + strings.Join(c.Never, " or ")
	}
	parts := make([]string, len(want))
	for i, call := range want {
		parts[i] = strings.Join(call.Skill, " or ")
	}
	if c.MayAbstain() {
		return strings.Join(append(parts, "no skill"), " or ")
	}
	return strings.Join(parts, ", ")
}

func choice(trace *replay.Trace, got []attempt) string {
	var parts []string
	for _, a := range got[:min(len(got), 12)] {
		if a.Unknown {
			parts = append(parts, fmt.Sprintf("%q (no such skill was offered)", a.Skill))
		} else {
			parts = append(parts, a.Skill)
		}
	}
	if trace.Ending == replay.Malformed {
		parts = append(parts, "a call that could not be read")
	}
	if len(parts) == 0 {
		return "no skill"
	}
	if trace.Ending == replay.Looping {
		return strings.Join(parts, ", ") + " (stopped for looping)"
	}
	return strings.Join(parts, ", ")
}

// retrievalMiss describes an expected skill that retrieval never put before the model.
func retrievalMiss(trace *replay.Trace, want []datasets.Call) string {
	if trace.Offered == nil {
		return ""
	}
	for _, call := range want {
		wanted := func(c replay.Candidate) bool { return slices.Contains(call.Skill, c.Skill) }
		if slices.ContainsFunc(trace.Offered, wanted) {
			continue
		}
		var ahead []string
		for _, c := range trace.Offered[:min(3, len(trace.Offered))] {
			ahead = append(ahead, c.Skill)
		}
		rank := ""
		if i := slices.IndexFunc(trace.Ranking, wanted); i >= 0 {
			rank = "ranked " + ordinal(i+1) + ", "
		}
		return fmt.Sprintf("%s was never offered (%sbehind %s)", call.Skill[0], rank, strings.Join(ahead, ", "))
	}
	return ""
}

func ordinal(n int) string {
	if last := n % 10; last >= 1 && last <= 3 && n%100/10 != 1 {
		return fmt.Sprint(n, []string{"st", "nd", "rd"}[last-1])
	}
	return fmt.Sprint(n, "th")
}
