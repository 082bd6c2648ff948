package skilltest

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/onsi/gomega/types"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/reports"
	"skilleval/reports/render"
	"skilleval/reports/runfile"
	"skilleval/scorers/match"
)

type subject interface{ *runfile.Run | *replay.Trace }

// matcher adapts a check to Gomega. An error from it fails To and NotTo alike, so that an outage
// or a missing metric can pass neither.
type matcher[T subject] struct {
	check func(T) (ok bool, explain func(negated bool) string, err error)

	explain func(negated bool) string
}

func (m *matcher[T]) Match(actual any) (ok bool, err error) {
	value, fits := actual.(T)
	if !fits || value == nil {
		return false, fmt.Errorf("expected a %T that is not nil, got %T", value, actual)
	}
	ok, m.explain, err = m.check(value)
	return ok, err
}

func (m *matcher[T]) FailureMessage(any) string        { return m.explain(false) }
func (m *matcher[T]) NegatedFailureMessage(any) string { return m.explain(true) }

func report(r render.Result) string {
	var b strings.Builder
	if err := render.Write(&b, render.AsText, r, render.Options{}); err != nil {
		return err.Error()
	}
	return b.String()
}

// HaveMetric succeeds if the run's value of the metric, a float64, satisfies want.
func HaveMetric(name string, want types.GomegaMatcher) types.GomegaMatcher {
	return HaveSkillMetric("", name, want)
}

// HaveSkillMetric is HaveMetric over the cases of one skill.
func HaveSkillMetric(skill, name string, want types.GomegaMatcher) types.GomegaMatcher {
	return &matcher[*runfile.Run]{check: func(run *runfile.Run) (bool, func(bool) string, error) {
		summary := reports.Summarize(run)
		estimates, label := summary.Metrics, name
		if skill != "" {
			if estimates, label = summary.Skills[skill], name+" of "+skill; estimates == nil {
				return false, nil, fmt.Errorf("no case is about %q%s", skill, source.Suggest(skill, slices.Sorted(maps.Keys(summary.Skills))))
			}
		}
		e, measured := estimates[name]
		if summary.Undecided != "" {
			return false, nil, errors.New("no verdict: " + summary.Undecided)
		} else if !measured {
			return false, nil, fmt.Errorf("%s applies to no case in this run%s", label, source.Choices(name, slices.Sorted(maps.Keys(estimates))))
		}
		ok, err := want.Match(e.Value)
		return ok, func(negated bool) string {
			message := want.FailureMessage
			if negated {
				message = want.NegatedFailureMessage
			}
			return fmt.Sprintf("%s is %s. %s\n\n%s", label, reports.Format(run.Metrics[run.Metric(name)], e.Value), message(e.Value), report(render.Result{Summary: summary}))
		}, err
	}}
}

// RegressFrom succeeds if the gate's verdict on the run, against the baseline, is "regressed".
// Use it with NotTo.
func RegressFrom(baseline *runfile.Run) types.GomegaMatcher {
	return &matcher[*runfile.Run]{check: func(run *runfile.Run) (bool, func(bool) string, error) {
		if baseline == nil {
			return false, nil, errors.New("the baseline is nil")
		}
		d := reports.Compare(baseline, run, reports.Options{})
		if d.Verdict == reports.NoVerdict {
			return false, nil, errors.New("no verdict: " + d.Undecided)
		}
		return d.Verdict == reports.Regressed, func(negated bool) string {
			return "Expected the run " + not(negated) + "to regress from the baseline.\n\n" + report(render.Result{Diff: d})
		}, nil
	}}
}

func not(negated bool) string {
	if negated {
		return "not "
	}
	return ""
}

// RouteTo succeeds if the trace used these skills and no others, first in this order. With no
// names, or "none", it succeeds if no skill was used.
func RouteTo(names ...string) types.GomegaMatcher {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == skills.None })
	return &matcher[*replay.Trace]{check: func(trace *replay.Trace) (bool, func(bool) string, error) {
		if trace.Ending == "" {
			return false, nil, errors.New("the trial ended in an error, so it says nothing about routing")
		}
		var used []string
		for _, call := range trace.Calls() {
			if !slices.Contains(used, call.Skill) {
				used = append(used, call.Skill)
			}
		}
		wanted := "no skill"
		if len(names) > 0 {
			wanted = strings.Join(names, ", ")
		}
		return slices.Equal(used, names) && trace.Ending != replay.Malformed, func(negated bool) string {
			return "Expected the request " + not(negated) + "to go to " + wanted + ". " + story(trace)
		}, nil
	}}
}

// CallWith succeeds if the trace has a valid call to the skill whose arguments match args, which
// is written as in a case file: `{amount: {$approx: 108}}`.
func CallWith(skill, args string) types.GomegaMatcher {
	return &matcher[*replay.Trace]{check: func(trace *replay.Trace) (bool, func(bool) string, error) {
		cases, err := datasets.Parse("CallWith", "request: any\nskill: any\nargs: "+strings.ReplaceAll(args, "\n", "\n  "), datasets.Options{Lenient: true})
		if err != nil {
			return false, nil, err
		} else if cases[0].NeedsJudge() {
			return false, nil, errors.New("$judge needs a case and Config.Judge")
		}
		ok, difference := false, ""
		for _, call := range trace.Calls() {
			if got, err := call.Arguments(); call.Skill == skill && call.Invalid == "" && err == nil && !ok {
				difference = match.Matcher{}.Args(source.FromJSON(cases[0].Args), got)
				ok = difference == ""
			}
		}
		return ok, func(negated bool) string {
			return strings.TrimSpace(fmt.Sprintf("Expected the model %sto call %s with %s. %s\n%s", not(negated), skill, args, story(trace), difference))
		}, nil
	}}
}

// story tells what the model did.
func story(trace *replay.Trace) string {
	if len(trace.Calls()) == 0 {
		return fmt.Sprintf("It used no skill, and said %q.", trace.Answer)
	}
	text := "It called:"
	for _, call := range trace.Calls() {
		if text += "\n  " + render.Clean(call.Skill+" "+call.Args); call.Invalid != "" {
			text += " (invalid: " + render.Clean(call.Invalid) + ")"
		}
	}
	return text
}
