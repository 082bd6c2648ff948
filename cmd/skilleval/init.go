package main

import (
	"fmt"
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"skilleval/fixtures"
	"skilleval/harness"
	"skilleval/reports/render"
)

func initCommand() *cobra.Command {
	var c harness.Config
	var nightly bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write skilleval.yaml and starter cases for the library in this folder",
		Example: `  skilleval init
  skilleval init --skills .claude/skills --model claude-haiku-4-5 --nightly`,
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			example, err := fs.Sub(fixtures.Files, "example")
			if err != nil {
				return err
			}
			c.Warn = warner(cmd)
			var done []string
			// --nightly may come later, once the config is there.
			if _, missing := os.Stat(harness.ConfigFile); missing != nil || !nightly || cmd.Flags().NFlag() > 1 {
				if done, err = harness.Init(c, example); err != nil {
					return err
				}
			}
			if nightly {
				line, err := harness.InitNightly()
				if done = append(done, line); err != nil {
					return err
				}
			}
			for _, line := range done {
				fmt.Fprintln(cmd.OutOrStdout(), render.Clean(line))
			}
			fmt.Fprint(cmd.OutOrStdout(), "\nNext:\n  skilleval run              # see the scores\n  skilleval gate --accept    # record the baseline that later gates are held to\n")
			return nil
		},
	}
	cmd.Flags().StringVar(&c.Skills, "skills", "", "the library's `PATH` (default: look for one)")
	cmd.Flags().StringArrayVar(&c.Cases, "cases", nil, "case file or folder `PATH` (default: look for some)")
	cmd.Flags().StringVar(&c.Model, "model", "", "the model's `NAME` (default bm25)")
	cmd.Flags().StringVar(&c.BaseURL, "base-url", "", "the server's `URL`")
	cmd.Flags().BoolVar(&nightly, "nightly", false, "also write a GitHub workflow that gates every night")
	return cmd
}
