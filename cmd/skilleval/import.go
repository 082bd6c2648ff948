package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"skilleval/datasets/importers"
	"skilleval/datasets/importers/bfcl"
	"skilleval/datasets/source"
	"skilleval/reports"
	"skilleval/reports/render"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import LOG... --out CASES",
		Short: "Turn recorded traffic into cases",
		Example: `  skilleval import traffic.jsonl --out cases.yaml --skills-out tools.json
  skilleval import ~/.claude/projects --out cases.yaml --sample 200
  skilleval import batch-input.jsonl batch-output.jsonl --out cases.jsonl
  skilleval import BFCL_v4_simple.json --answers possible_answer/BFCL_v4_simple.json --out cases.jsonl`,
		Args: arguments(1, -1),
	}
	var job importers.Job
	var answers, format string
	o, f, formats := &options{cmd: cmd}, cmd.Flags(), append(slices.Clone(importers.Formats), "bfcl")
	f.SortFlags = false
	f.StringVar(&job.Out, "out", "cases.yaml", "add the cases to this .yaml, .json or .jsonl `FILE`")
	o.choice(&job.From, "from", "the logs' format (default: told from each record)", formats...)
	o.count(&job.Sample, "sample", "take `N` cases, evenly across skills")
	f.StringVar(&job.SkillsOut, "skills-out", "", "write the logs' tool definitions to this .json `FILE`")
	f.StringVar(&job.SystemOut, "system-out", "", "write the logs' system prompt to `FILE`")
	f.BoolVar(&job.NoRedact, "no-redact", false, "keep keys, e-mail addresses and personal numbers as they are")
	f.StringVar(&answers, "answers", "", "the `FILE` of answers to BFCL questions")
	o.choice(&format, "format", "of standard output", "text", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		var result *importers.Result
		switch job.Logs = args; {
		case job.From != "" && !slices.Contains(formats, job.From):
			return fmt.Errorf("unknown --from %q%s", job.From, source.Choices(job.From, formats))
		case format != "" && format != "text" && format != "json":
			return fmt.Errorf("unknown --format %q; use text or json", format)
		case job.From == "bfcl" || job.From == "" && holdsQuestions(args[0]):
			result, err = importQuestions(job, answers)
		case answers != "":
			return fmt.Errorf("--answers goes with BFCL questions, which %s does not hold", args[0])
		default:
			result, err = importers.Import(cmd.Context(), job)
		}
		if result != nil && format == "json" {
			return cmp.Or(json.NewEncoder(cmd.OutOrStdout()).Encode(result), err)
		} else if result != nil {
			showImport(cmd.OutOrStdout(), job, result)
		}
		return err
	}
	return cmd
}

// holdsQuestions leaves a pipe alone, as looking into it would use up its start.
func holdsQuestions(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && bfcl.Recognize(path)
}

func importQuestions(job importers.Job, answers string) (*importers.Result, error) {
	if len(job.Logs) > 1 || job.Sample > 0 || job.SkillsOut+job.SystemOut != "" {
		return nil, errors.New("BFCL questions are imported whole, a file at a time, with only --answers and --out")
	}
	cases, err := bfcl.Read(job.Logs[0], answers)
	if err != nil {
		return nil, err
	}
	added, err := importers.Append(job.Out, cases)
	if err != nil {
		return nil, err
	}
	return &importers.Result{Distinct: len(cases), Added: added, Present: len(cases) - added}, nil
}

func showImport(w io.Writer, job importers.Job, r *importers.Result) {
	say := func(when bool, format string, args ...any) {
		if when {
			fmt.Fprintln(w, render.Clean(fmt.Sprintf(format, args...)))
		}
	}
	n := reports.Thousands
	say(true, "Added %s to %s.", reports.Plural(r.Added, "case"), job.Out)
	say(r.ModelCalls > 0, "  read        %s (%s distinct) in %s", reports.Plural(r.Turns, "user turn"), n(r.Distinct), reports.Plural(r.ModelCalls, "model call"))
	say(r.ModelCalls > r.Uncounted, "  tokens      %s in, %s out", n(r.Usage.Input), n(r.Usage.Output))
	say(r.Uncounted > 0, "  no usage    for %s", reports.Plural(r.Uncounted, "model call"))
	say(r.Present > 0, "  present     %s, left untouched", reports.Plural(r.Present, "case"))
	say(r.LeftOut > 0, "  left out    %s, by --sample", reports.Plural(r.LeftOut, "case"))
	say(r.Redacted > 0, "  redacted    %s", reports.Plural(r.Redacted, "case"))
	say(r.Tools > 0 && job.SkillsOut == "", "  tools       %s; --skills-out tools.json writes them as a library", reports.Plural(r.Tools, "definition"))
	say(r.Tools > 0 && job.SkillsOut != "", "  tools       %s, for %s", reports.Plural(r.Tools, "definition"), job.SkillsOut)
	for _, s := range r.Skipped {
		say(true, "  skipped     %s: %s (first at %s)", n(s.Count), s.Why, s.First)
	}
	for _, note := range r.Notes {
		say(true, "Note: %s.", note)
	}
	say(r.Turns > 0 && r.Added > 0, "The new cases are tagged observed: they expect what the agent did, right or not. Check each, then remove its tag.")
}
