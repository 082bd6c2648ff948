package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"skilleval/datasets/skills"
	"skilleval/fixtures"
	"skilleval/harness"
	"skilleval/reports"
	"skilleval/reports/render"
)

func demoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "See a regression caught and blamed, with no key and no network",
		Long: `demo replays what a small real model said to the example library, before and after a pull
request with five edits, and scores, gates and blames it as any other run.`,
		Example: "  skilleval demo\n  skilleval demo --report demo.html",
		Args:    arguments(0, 0),
	}
	o := &options{cmd: cmd}
	o.outputFlags()
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkOutputs(o.flags); err != nil {
			return err
		}
		dir, err := os.MkdirTemp("", "skilleval-demo-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if err := os.CopyFS(dir, fixtures.Files); err != nil {
			return err
		}
		before, d, err := demo(cmd, dir)
		if err != nil {
			return err
		}
		if format, _ := render.ParseFormat(o.flags.Format); format == render.AsText {
			return o.tell(before, d)
		}
		return o.showOnly(o.flags, d)
	}
	return cmd
}

// demo scores the recordings in dir against the example there.
func demo(cmd *cobra.Command, dir string) (*reports.Summary, *reports.Diff, error) {
	example := filepath.Join(dir, "example")
	config := func(recording string) (harness.Config, error) {
		library, err := skills.Load(filepath.Join(example, "skills"))
		for _, s := range library.Skills {
			s.File = filepath.ToSlash(strings.TrimPrefix(s.File, example+string(filepath.Separator)))
		}
		return harness.Config{
			Library: library, Cases: []string{filepath.Join(example, "cases.yaml")}, System: filepath.Join(example, "system.md"),
			Replay: filepath.Join(dir, "recordings", recording),
		}, err
	}
	c, err := config("baseline.jsonl")
	if err != nil {
		return nil, nil, err
	}
	base, err := harness.Run(cmd.Context(), c)
	if err != nil {
		return nil, nil, err
	}
	for _, name := range c.Library.Names() {
		if err := os.Rename(filepath.Join(example, "edited", name, "SKILL.md"), filepath.Join(example, "skills", name, "SKILL.md")); err != nil && !os.IsNotExist(err) {
			return nil, nil, err
		}
	}
	if c, err = config("edited.jsonl"); err != nil {
		return nil, nil, err
	}
	gate, err := harness.GateAgainst(cmd.Context(), base, c)
	if err != nil {
		return nil, nil, err
	}
	gate.Diff.Blame, err = harness.Blame(cmd.Context(), base, gate.Run, harness.Config{Replay: filepath.Join(dir, "recordings", "blame.jsonl")})
	return reports.Summarize(base), gate.Diff, err
}

// tell writes the demo as three steps.
func (o *options) tell(before *reports.Summary, d *reports.Diff) error {
	out := o.cmd.OutOrStdout()
	o.cmd.SetOut(io.Discard) // for --report alone
	if err := o.showOnly(o.flags, d); err != nil {
		return err
	}
	text := &render.Text{Out: out, Color: colorful(out), All: o.all}
	fmt.Fprintf(out, "Everything below is scored now, from recordings of the real model %s.\n", before.Model)
	fmt.Fprint(out, "\n1. Score a shop's customer-service skills, and keep the run as the baseline.\n\n$ skilleval gate --baseline baseline.jsonl --accept\n")
	if !o.all {
		before.Tags, before.Confusion, before.Failures, before.Notes = nil, nil, nil, nil
	}
	err := text.Summary(before)
	fmt.Fprintf(out, "\n2. A pull request edits %d descriptions. Is that safe?\n\n$ skilleval gate --baseline baseline.jsonl\n", len(d.Edits))
	unblamed := *d
	unblamed.Blame, unblamed.Notes = nil, nil
	err = errors.Join(err, text.Diff(&unblamed))
	fmt.Fprint(out, "\n3. Which edit did it?\n\n$ skilleval blame baseline.jsonl .skilleval/runs/latest.jsonl\n")
	return errors.Join(err, text.Blame(d.Blame))
}

// showOnly shows a diff without failing on its verdict, which in the demo is the point.
func (o *options) showOnly(c harness.Config, d *reports.Diff) error {
	if err := o.show(c, render.Result{Diff: d}, nil); !errors.Is(err, errFailed) {
		return err
	}
	return nil
}
