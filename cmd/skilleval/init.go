package main

import (
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"skilleval/fixtures"
	"skilleval/harness"
	"skilleval/reports/render"
)

func initCommand() *cobra.Command {
	var c harness.Config
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Write skilleval.yaml and starter cases for the library in this folder",
		Example: `  skilleval init
  skilleval init --skills .claude/skills --model claude-haiku-4-5`,
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			example, err := fs.Sub(fixtures.Files, "example")
			if err != nil {
				return err
			}
			c.Warn = warner(cmd)
			done, err := harness.Init(c, example)
			if err != nil {
				return err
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
	return cmd
}
