package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/reports"
)

// Arms returns one Config for each model or library. Lists of the same length go together, and
// a list of one is shared.
func (c Config) Arms(modelNames, libraries []string) ([]Config, error) {
	n := max(len(modelNames), len(libraries))
	if n < 2 {
		return nil, errors.New("give --model or --skills at least twice; the first is the baseline")
	} else if len(modelNames) > 1 && len(libraries) > 1 && len(modelNames) != len(libraries) {
		return nil, errors.New("give --model and --skills the same number of times, or one of them once")
	}
	for _, spec := range libraries {
		if _, _, git := skills.GitRef(spec); !git {
			c.skillsHome = spec
		}
	}
	arms := slices.Repeat([]Config{c}, n)
	for i := range arms {
		if len(modelNames) > 0 {
			arms[i].Model = modelNames[min(i, len(modelNames)-1)]
		}
		if len(libraries) > 0 {
			arms[i].Skills = libraries[min(i, len(libraries)-1)]
		}
	}
	return arms, nil
}

// Compare plays the arms side by side on one suite and judges each against the first. With Out,
// a folder or a name to be numbered, each arm's run file goes there.
func Compare(ctx context.Context, arms ...Config) (*reports.Comparison, error) {
	sessions, err := armSessions(ctx, arms)
	if err != nil {
		return nil, err
	}
	for i, s := range sessions {
		if i > 0 {
			s.header.Baseline = sessions[0].writer.Run.Fingerprint()
		}
		if err := s.open(ctx, fmt.Sprintf("latest-arm-%d.jsonl", i+1)); err != nil {
			for _, s := range sessions[:i] {
				err = errors.Join(err, s.close(err))
			}
			return nil, err
		}
	}
	base := sessions[0].writer.Run
	t := trials{base: base, live: sessions[0], candidates: sessions[1:]}
	stopped := t.play(ctx)
	for _, s := range sessions {
		err = cmp.Or(err, s.close(stopped))
	}
	if err != nil {
		return nil, err
	}
	comparison, undecided := &reports.Comparison{Verdict: reports.Unchanged}, ""
	worst := []reports.Verdict{reports.Unchanged, reports.Improved, reports.NoVerdict, reports.Regressed}
	for i, s := range sessions {
		arm := reports.Arm{Label: s.header.Label, Summary: reports.Summarize(s.writer.Run)}
		if i > 0 {
			arm.Diff = reports.Compare(base, s.writer.Run, s.Options())
			undecided = cmp.Or(undecided, arm.Diff.Require(s.Min))
			if slices.Index(worst, arm.Diff.Verdict) > slices.Index(worst, comparison.Verdict) {
				comparison.Verdict = arm.Diff.Verdict
			}
			if s.Blame && arm.Diff.Verdict == reports.Regressed {
				s.blame(ctx, arm.Diff)
			}
		}
		comparison.Arms = append(comparison.Arms, arm)
	}
	if comparison.Verdict == reports.Regressed {
		return comparison, nil
	}
	return comparison, noVerdict(undecided)
}

// armSessions prepares the arms. They share the last arm's cases, so that eval files beside the
// skills are read from the work tree, and they share one budget and one α.
func armSessions(ctx context.Context, arms []Config) ([]*session, error) {
	if len(arms) < 2 {
		return nil, errors.New("a comparison needs at least two arms")
	} else if arms[0].Shard != "" {
		return nil, errors.New("--shard is for run and gate")
	}
	arms = slices.Clone(arms)
	in := inputs{former: skills.NewLibrary(), purse: newPurse(arms[0].Budget)}
	labels, outs, source := armLabels(arms), armPaths(arms), len(arms)-1
	for i := range arms {
		library, err := arms[i].LoadLibrary(ctx)
		if err != nil {
			return nil, err
		}
		if _, _, git := skills.GitRef(arms[i].Skills); !git {
			source = i
		}
		in.former.Skills = append(in.former.Skills, library.All()...)
		arms[i].Library, arms[i].Out = library, outs[i]
		arms[i].Alpha = cmp.Or(arms[i].Alpha, reports.DefaultAlpha) / float64(len(arms)-1)
	}
	sessions := make([]*session, len(arms))
	for n := range arms {
		i := (source + n) % len(arms)
		if n > 0 { // like must be compared with like, and the cases are already chosen
			arms[i].Tag, arms[i].ID = nil, nil
			in.mode = sessions[source].usualMode
			if arms[i].Library == arms[source].Library || arms[i].Skills == arms[source].Skills {
				arms[i].Warn = nil
			}
		}
		s, err := newSession(ctx, arms[i], in)
		if err != nil {
			return nil, err
		}
		s.header.Label, sessions[i], in.cases = labels[i], s, s.cases
	}
	// The cases of a new skill could only fail before it, and would cancel real losses elsewhere.
	base := sessions[0]
	base.cases = slices.DeleteFunc(slices.Clone(base.cases), func(c *datasets.Case) bool {
		offered := func(name string) bool { s := c.Library(base.library).Get(name); return s != nil && !s.Disabled }
		return !c.MayAbstain() && slices.ContainsFunc(c.Expected(), func(call datasets.Call) bool { return !slices.ContainsFunc(call.Skill, offered) })
	})
	if len(base.cases) == 0 {
		return nil, fmt.Errorf("every case needs a skill that %s lacks, so there is nothing to compare", labels[0])
	}
	return sessions, nil
}

func armLabels(arms []Config) []string {
	varies := func(field func(Config) string) bool {
		return slices.ContainsFunc(arms, func(c Config) bool { return field(c) != field(arms[0]) })
	}
	labels := make([]string, len(arms))
	for i, arm := range arms {
		var parts []string
		for _, field := range []func(Config) string{func(c Config) string { return c.Model }, func(c Config) string { return c.Skills }} {
			if varies(field) {
				parts = append(parts, field(arm))
			}
		}
		if labels[i] = strings.Join(parts, " on "); labels[i] == "" || slices.Contains(labels[:i], labels[i]) {
			labels[i] = strings.TrimSpace(fmt.Sprintf("%s arm %d", labels[i], i+1))
		}
	}
	return labels
}

// armPaths numbers an Out that the arms share.
func armPaths(arms []Config) []string {
	paths := make([]string, len(arms))
	for i, arm := range arms {
		paths[i] = arm.Out
		if arm.Out == "" || arms[0].Out != arms[1].Out {
			continue
		}
		if info, err := os.Stat(arm.Out); filepath.Ext(arm.Out) == "" || err == nil && info.IsDir() {
			paths[i] = filepath.Join(arm.Out, fmt.Sprintf("arm-%d.jsonl", i+1))
		} else {
			paths[i] = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(arm.Out, filepath.Ext(arm.Out)), i+1, filepath.Ext(arm.Out))
		}
	}
	return paths
}
