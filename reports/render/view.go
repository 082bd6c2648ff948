package render

import (
	"cmp"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/reports"
	"skilleval/reports/runfile"
)

// This file settles what a document says, so that the formats cannot disagree.

// tone is how a statement should look. Only a verdict can be good.
type tone string

const (
	good    tone = "good"
	bad     tone = "bad"
	unsure  tone = "unsure"
	neutral tone = "neutral"
)

const unknown = "unknown"

// statement is one line of the verdict.
type statement struct {
	Word, Text, Owner string
	Tone              tone
}

func stated(v reports.Verdict, text, owner string) statement {
	tones := map[reports.Verdict]tone{reports.Regressed: bad, reports.Sliding: bad, reports.NoVerdict: unsure}
	return statement{strings.ToUpper(string(v)), text, owner, cmp.Or(tones[v], good)}
}

// judged is a diff, with the label of its arm if it is part of a comparison.
type judged struct {
	Label string
	*reports.Diff
}

func (j judged) prefix() string {
	if j.Label == "" {
		return ""
	}
	return j.Label + ": "
}

func (r Result) diffs() (diffs []judged) {
	if r.Diff != nil {
		return []judged{{"", r.Diff}}
	} else if r.Comparison != nil {
		for _, arm := range r.Comparison.Arms[1:] {
			diffs = append(diffs, judged{arm.Label, arm.Diff})
		}
	}
	return diffs
}

// statements returns the verdict, worst news first.
func (r Result) statements() (list []statement) {
	missed := func(prefix string, levels []string) {
		for _, text := range levels {
			list = append(list, statement{Word: "MISSED", Text: prefix + text, Tone: bad})
		}
	}
	if s := r.Summary; s != nil {
		if missed("", s.Missed); s.Undecided != "" {
			list = append(list, stated(reports.NoVerdict, s.Undecided, ""))
		}
		list = append(list, statement{Text: Headline(s), Tone: neutral})
	}
	for _, d := range r.diffs() {
		if len(d.Findings) == 0 || d.Verdict == reports.NoVerdict {
			list = append(list, stated(d.Verdict, d.prefix()+Conclusion(d.Diff), ""))
		}
		for _, f := range d.Findings {
			list = append(list, stated(f.Verdict, d.prefix()+f.Text, f.Owner))
		}
		missed(d.prefix(), d.Missed)
	}
	if t := r.Trend; t != nil {
		if len(t.Slides) == 0 {
			list = append(list, stated(t.Verdict, cmp.Or(t.Undecided, "no slide beyond chance in "+reports.Plural(len(wholeRuns(t)), "run")), ""))
		}
		for _, s := range t.Slides {
			list = append(list, stated(reports.Sliding, s.Text, s.Owner))
		}
		if why := t.Runs[len(t.Runs)-1].Undecided; why != "" {
			list = append(list, stated(reports.NoVerdict, "the newest run is left out: "+why, ""))
		}
		missed("newest run: ", t.Missed)
	}
	if b := r.Blame; b != nil && b.Cause == reports.Inconclusive {
		list = append(list, statement{Word: "INCONCLUSIVE", Text: b.Text, Tone: unsure})
	} else if b != nil {
		list = append(list, statement{Text: b.Text, Tone: neutral})
	}
	if r.Undecided != "" && !slices.ContainsFunc(list, func(s statement) bool { return s.Tone == unsure }) {
		list = append(list, stated(reports.NoVerdict, r.Undecided, ""))
	}
	order := []tone{bad, unsure, good, neutral}
	slices.SortStableFunc(list, func(a, b statement) int { return slices.Index(order, a.Tone) - slices.Index(order, b.Tone) })
	for i := range list {
		if list[i].Tone == good && list[0].Tone != good {
			list[i].Tone = neutral
		}
	}
	return list
}

// caveats qualify the verdict.
func (r Result) caveats() (list []string) {
	if r.Trend != nil && len(r.Trend.Slides) > 0 {
		return []string{slideFigures}
	}
	for _, d := range r.diffs() {
		if d.Verdict == reports.Regressed && d.Undecided != "" {
			list = append(list, d.prefix()+"Cut short: "+d.Undecided+".")
		}
		if d.Verdict == reports.Unchanged {
			if list = append(list, d.prefix()+Sensitivity(d.Diff)); len(d.TooFew) > 0 {
				list = append(list, d.prefix()+"Too few passing cases or trials to tell for: "+few(skillLabels(d.TooFew)))
			}
		}
		if d.Accepted != "" {
			list = append(list, "Accepted: "+d.Accepted+" is now this run.")
		}
	}
	return list
}

const slideFigures = "A slide's figures are the means of the first and the last quarter of its runs."

func few(names []string) string { return (&Text{}).list(names) }

// footnotes lists the notes, then what was spent and where the run files are.
func (r Result) footnotes() (list []string) {
	note := func(notes []string) {
		for _, text := range notes {
			if text = "Note: " + text + "."; !slices.Contains(list, text) {
				list = append(list, text)
			}
		}
	}
	spent := func(who string, u reports.Usage, file string) {
		if u.Calls > 0 {
			list = append(list, who+": "+UsageLine(u))
		}
		if file != "" {
			list = append(list, "Run file: "+file)
		}
	}
	for _, d := range r.diffs() {
		note(d.Notes)
	}
	switch {
	case r.Summary != nil:
		note(r.Summary.Notes)
		if spent("Model", r.Summary.Usage, r.Summary.File); r.Summary.JudgeUsage != nil {
			spent("Judge", *r.Summary.JudgeUsage, "")
		}
	case r.Diff != nil:
		spent("Model", r.Diff.Usage, r.Diff.File)
	case r.Comparison != nil:
		note(r.Comparison.Arms[0].Summary.Notes)
		for _, arm := range r.Comparison.Arms {
			spent(arm.Label, arm.Summary.Usage, arm.Summary.File)
		}
	case r.Trend != nil:
		note(r.Trend.Notes)
	case r.Blame.Calls > 0:
		list = append(list, "Model: "+reports.Plural(r.Blame.Calls, "call"))
	}
	return list
}

func isObserved(e *runfile.Entry) bool { return slices.Contains(e.Tags, datasets.Observed) }

func allObserved(run *runfile.Run) bool {
	return !slices.ContainsFunc(run.Entries, func(e *runfile.Entry) bool { return !isObserved(e) })
}
