package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/reports"
	"skilleval/reports/runfile"
)

const (
	// mostSuspects bounds the broken cases that are looked into.
	mostSuspects = 40
	// mostDeadEnds is how many searches may come to nothing before blame gives up.
	mostDeadEnds = 3
)

var errProbes = errors.New("it holds blame's trials of many libraries, not a run of one")

// Blame names the edits that broke cases between two runs, by playing those cases against
// mixtures of the two libraries. The model and its settings are the candidate's; c says only
// where that model is. With c.Out the trials are kept, and c.Replay can serve them again.
func Blame(ctx context.Context, base, candidate *runfile.Run, c Config) (*reports.Blame, error) {
	d := reports.Compare(base, candidate, c.Options())
	if d.Paired == 0 {
		return nil, errors.New(d.Undecided)
	}
	return blame(ctx, d, c, nil)
}

// blame adds to the diff of the session's finished run what broke its cases, and what that cost.
func (s *session) blame(ctx context.Context, d *reports.Diff) {
	c, before := s.Config, s.purse.spent
	c.Out = ""
	var err error
	if d.Blame, err = blame(ctx, d, c, s.purse); err == nil {
		d.Usage.Add(d.Blame.Usage)
	}
	// A resumed gate blames again, out of what is left of the budget.
	if usd := s.purse.spent - before; usd > 0 && d.Candidate.Path != "" {
		err = errors.Join(err, runfile.AddBlameSpent(d.Candidate.Path, usd))
	}
	if err != nil {
		d.Notes = append(d.Notes, "blame could not finish: "+err.Error())
	}
}

func blame(ctx context.Context, d *reports.Diff, c Config, shared *purse) (*reports.Blame, error) {
	h := newHistory(d)
	b := &reports.Blame{Culprits: []reports.Culprit{}, Edits: len(h.edits), Broken: []string{}, Model: []string{}, Unexplained: []string{}, Usage: reports.UsageOf(runfile.Usage{})}
	suspects, left, err := suspectsOf(d)
	if err != nil {
		return nil, err
	} else if len(suspects) == 0 {
		b.Cause, b.Text = reports.NothingBroke, "No case broke, so there is nothing to blame."
		return b, nil
	}
	s, err := blameSession(ctx, d.Candidate, c, suspects, shared)
	if err == nil {
		err = s.open(ctx, "")
	}
	if err != nil {
		return nil, err
	}
	i := investigation{prober: prober{session: s, history: h}, Blame: b}
	i.run(ctx, suspects)
	if err := errors.Join(i.err, s.close(errProbes)); err != nil {
		return nil, err
	}
	b.Usage = reports.UsageOf(s.writer.Run.Usage)
	b.Calls = b.Usage.Calls
	conclude(b, d, left)
	return b, nil
}

// suspectsOf lists the cases that broke, or that a regression names: the largest groups of like
// failures first, and the clearest breaks first within each. It also counts those left out.
func suspectsOf(d *reports.Diff) (suspects []*suspect, left int, err error) {
	named := map[string]bool{}
	for _, f := range d.Findings {
		for _, id := range f.Cases {
			named[id] = named[id] || f.Verdict == reports.Regressed && f.Scope != reports.OfSuite
		}
	}
	sizes := map[string]int{}
	group := func(s *suspect) string { return strings.Join(s.Skills, ",") + ">" + s.Took }
	for _, m := range d.Moves {
		if m.Kind == reports.Broken || named[m.ID] {
			s := &suspect{Move: m, unsteady: m.Base.Mixed() || m.Candidate.Mixed()}
			suspects = append(suspects, s)
			sizes[group(s)]++
		}
	}
	loss := func(s *suspect) float64 { return s.Base.Rate() - s.Candidate.Rate() }
	slices.SortStableFunc(suspects, func(a, b *suspect) int {
		return cmp.Or(sizes[group(b)]-sizes[group(a)], cmp.Compare(group(a), group(b)), cmp.Compare(loss(b), loss(a)))
	})
	// One large group must not crowd out the others.
	for most := mostSuspects; len(suspects) > mostSuspects && most > 0; most-- {
		taken := map[string]int{}
		before := len(suspects)
		suspects = slices.DeleteFunc(suspects, func(s *suspect) bool { taken[group(s)]++; return taken[group(s)] > most })
		left += before - len(suspects)
	}
	left += max(0, len(suspects)-mostSuspects)
	suspects = suspects[:min(len(suspects), mostSuspects)]
	for _, s := range suspects {
		if s.c, err = d.Candidate.Case(d.Candidate.Entry(s.ID)); err != nil {
			return nil, 0, err
		}
	}
	return suspects, left, nil
}

func blameSession(ctx context.Context, candidate *runfile.Run, c Config, suspects []*suspect, shared *purse) (*session, error) {
	settings := candidate.Settings
	if settings.Agent != "" && len(c.Agent) == 0 && c.Replay == "" {
		return nil, fmt.Errorf("%s was played by an agent; give --agent, as no command is taken from a run file", candidate.Path)
	} else if settings.Agent == "" {
		c.Agent = nil
	} else if settings.Model == settings.Agent {
		settings.Model = ""
	}
	c.Model, c.API, c.Mode, c.Host, c.Retriever, c.Embeddings, c.Judge, c.System, c.SystemPrompt = "", "", "", "", "", "", "", "", ""
	c.Temperature, c.MaxTokens, c.MaxTurns, c.TopK = nil, 0, 0, 0
	c.adopt(settings)
	c.Library, c.Only, c.Tag, c.ID, c.Shard, c.Min, c.RunsDir, c.Resume, c.Repeats, c.Warn = candidate.Library, "", nil, nil, "", nil, "", false, 1, nil
	c.Reuse = "" // the proof is in fresh trials
	cases := make([]*datasets.Case, len(suspects))
	for i, s := range suspects {
		cases[i] = s.c
	}
	s, err := newSession(ctx, c, inputs{cases: cases, purse: shared})
	if err != nil {
		return nil, err
	}
	s.header.Settings.Only = settings.Only
	if changed := reports.ChangedSettings(candidate.Header, s.header); len(changed) > 0 {
		err = fmt.Errorf("%s was run with other %s than the config gives now, so its failures cannot be repeated", candidate.Path, changed[0])
	}
	for _, suspect := range suspects {
		if err == nil && !slices.Contains(s.header.Metrics, candidate.Metrics[candidate.Metric(suspect.Metric)]) {
			err = fmt.Errorf("case %s broke on %s, which needs its scorer; call Blame from Go with it", suspect.ID, suspect.Metric)
		}
	}
	return s, err
}

// conclude puts the findings in a sentence.
func conclude(b *reports.Blame, d *reports.Diff, left int) {
	var changed []string
	for _, c := range d.Settings {
		if c.Name != reports.SystemPrompt {
			changed = append(changed, fmt.Sprintf("%s %s → %s", c.Name, cmp.Or(c.Base, "default"), cmp.Or(c.Candidate, "default")))
		}
	}
	guilty := map[string]bool{}
	for _, c := range b.Culprits {
		guilty[c.Skill+" "+c.Field+" "+c.Parameter] = true
	}
	broken := reports.Plural(len(b.Broken), "broken case")
	switch explained := len(b.Broken) - len(b.Model) - len(b.Unexplained); {
	case len(b.Culprits) > 0:
		verb, share := "explain", fmt.Sprintf("%d of the %s", explained, broken)
		if len(guilty) == 1 {
			verb = "explains"
		}
		if explained == len(b.Broken) {
			share = strings.Replace("all "+broken, "all 1 ", "the ", 1)
		}
		b.Cause, b.Text = reports.ByEdits, fmt.Sprintf("%d of %s %s %s.", len(guilty), reports.Plural(b.Edits, "edit"), verb, share)
	case len(b.Broken) == 0:
		b.Cause, b.Text = reports.Inconclusive, "Inconclusive: the cases that had failed pass on fresh trials, so they look flaky."
	// Without a changed setting or a regression, a lucky baseline would explain as much.
	case len(b.Model) > len(b.Unexplained) && (len(changed) > 0 || d.Verdict == reports.Regressed):
		b.Cause, b.Text = reports.ByModel, fmt.Sprintf("The model changed, not the library: %d of the %s fail with the baseline's own skills too (%s).",
			len(b.Model), broken, cmp.Or(strings.Join(changed, ", "), "its name and settings are the same, so it has drifted"))
	default:
		b.Cause, b.Text = reports.Inconclusive, fmt.Sprintf("Inconclusive: no edit could be shown to cause the %s.", broken)
	}
	if left > 0 {
		b.Text += fmt.Sprintf(" Another %s that broke were not looked into.", reports.Plural(left, "case"))
	}
}
