package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/hosts"
	"skilleval/datasets/importers"
	"skilleval/datasets/lint"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/reports/runfile"
)

// Lint checks c's library and cases without any model. c.Baseline, a run file or git:REF[:PATH],
// adds the checks of versions; traffic names recorded logs, in which each skill should be used.
// Mistakes in the library and the cases are findings; the error is for what could not be opened.
func Lint(ctx context.Context, c Config, traffic ...string) (*lint.Report, error) {
	if c.Skills == "" && c.Library == nil && len(c.Cases) == 0 && c.Suite == nil {
		return nil, errors.New("give the library's PATH, or run `skilleval init` to write a skilleval.yaml")
	}
	_, _, git := skills.GitRef(c.Skills)
	in := lint.Input{OnDisk: c.Library == nil && !git}
	library, err := c.LoadLibrary(ctx)
	if in.LibraryProblems, err = mistakes(err, c.Skills); err != nil {
		return nil, err
	}
	if in.Library = library; len(c.Cases) > 0 || c.Suite != nil || len(datasets.Discover(library)) > 0 {
		in.Cases, err = c.LoadCases(datasets.Options{Library: library, Lenient: library == nil || len(in.LibraryProblems) > 0})
		if in.CaseProblems, err = mistakes(err, c.Cases...); err != nil {
			return nil, err
		}
	}
	if in.Baseline, err = c.formerLibrary(ctx); err != nil {
		return nil, err
	}
	if in.Hosts, err = c.lintHosts(library); err != nil {
		return nil, err
	}
	if len(traffic) > 0 {
		if in.Used, err = importers.SkillsUsed(traffic...); err != nil {
			return nil, err
		}
	}
	return lint.Check(in), nil
}

// mistakes parts the mistakes inside the given paths from an error that leaves nothing to check.
func mistakes(err error, paths ...string) (source.Problems, error) {
	problems, ok := errors.AsType[source.Problems](err)
	if !ok || slices.ContainsFunc(problems, func(p source.Problem) bool { return p.Line == 0 && p.File != "" && slices.Contains(paths, p.File) }) {
		return nil, err
	}
	return problems, nil
}

// formerLibrary reads the baseline's skills, or returns nil if there is no baseline.
func (c *Config) formerLibrary(ctx context.Context) (*skills.Library, error) {
	_, _, git := skills.GitRef(c.Baseline)
	switch {
	case c.Baseline == "":
		return nil, nil
	case git:
		former := Config{Skills: c.Baseline, skillsHome: c.Skills}
		if _, path, git := skills.GitRef(c.Skills); git {
			former.skillsHome = cmp.Or(path, c.skillsHome)
		}
		// A mistake that has since been mended must not stand in the way.
		library, err := former.LoadLibrary(ctx)
		if len(library.All()) > 0 {
			return library, nil
		}
		return nil, err
	}
	run, err := runfile.Open(c.Baseline)
	if err != nil {
		return nil, err
	} else if len(run.Library.All()) == 0 {
		return nil, fmt.Errorf("%s has no library to compare with, as its cases carry their own skills", c.Baseline)
	}
	return run.Library, nil
}

// lintHosts returns the host that c names, or else those that would read a library of SKILL.md files.
func (c *Config) lintHosts(library *skills.Library) ([]hosts.Host, error) {
	model := cmp.Or(c.Models[c.Model].Model, c.Model)
	switch {
	case c.Host != "":
		host, err := hosts.Named(c.Host, model)
		return []hosts.Host{host}, err
	case !slices.ContainsFunc(library.All(), hosts.IsSkillFile):
		return nil, nil
	case strings.Contains(model, "claude"):
		return []hosts.Host{hosts.ClaudeCode(model), hosts.Codex()}, nil
	}
	return []hosts.Host{hosts.ClaudeCode(""), hosts.ClaudeCode(hosts.SmallContext), hosts.Codex()}, nil
}
