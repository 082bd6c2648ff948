package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"skilleval/harness"
	"skilleval/reports/render"
)

func lintCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "lint [PATH]",
		Short: "Check a library and its cases, with no model",
		Long: `Checks the Agent Skills spec, schemas, descriptions, hosts' budgets, dependencies and cases,
and says what the catalogue costs. Exits with 1 if there is an error; warnings never fail.`,
		Example: `  skilleval lint skills
  skilleval lint tools.json --cases cases.yaml --format json
  skilleval lint skills --baseline git:origin/main --traces traffic.jsonl`,
		Args: arguments(0, 1),
	}
	o, traffic := newOptions(cmd), []string(nil)
	f := cmd.Flags()
	o.skillsFlag()
	f.StringArrayVar(&o.flags.Cases, "cases", nil, "case file or folder `PATH` (repeatable; default: eval files beside the skills)")
	f.StringVar(&o.flags.Baseline, "baseline", "", "check versions against `git:REF|RUN`")
	f.StringArrayVar(&traffic, "traces", nil, "report the skills that the traffic in `LOG` never used (repeatable)")
	o.choice(&o.flags.Host, "host", "check this host's budget alone", "claude-code", "codex")
	o.once(&o.flags.Model, "model", "the host's model `NAME`, which sets its budget")
	o.choice(&o.flags.Format, "format", "of standard output", string(render.AsText), string(render.AsJSON))
	f.BoolVar(&o.all, "all", false, "list every finding and every skill's cost in text output")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 && f.Set("skills", args[0]) != nil {
			return errors.New("give the library once, as PATH or as --skills")
		}
		if format := render.Format(o.flags.Format); format != "" && format != render.AsText && format != render.AsJSON {
			return fmt.Errorf("--format %s: lint writes text or json", format)
		}
		c, err := o.config()
		if err != nil {
			return err
		}
		// The config names the gate's baseline before the first gate has written it.
		if _, err := os.Stat(c.Baseline); !f.Changed("baseline") && !strings.HasPrefix(c.Baseline, "git:") && errors.Is(err, fs.ErrNotExist) {
			c.Baseline = ""
		}
		report, err := harness.Lint(cmd.Context(), c, traffic...)
		if err != nil {
			return err
		}
		if err = render.Lint(cmd.OutOrStdout(), render.Format(c.Format), report, render.Options{Color: colorful(cmd.OutOrStdout()), All: o.all}); err == nil && report.Errors > 0 {
			return errFailed
		}
		return err
	}
	return cmd
}
