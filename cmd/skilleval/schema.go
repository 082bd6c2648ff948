package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"skilleval/datasets"
	"skilleval/harness"
)

func schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "schema config|cases",
		Short:     "Print the JSON Schema of skilleval.yaml or of a case file, for editors",
		Example:   "  skilleval schema cases > cases.schema.json",
		ValidArgs: []string{"config", "cases"},
		Args:      cobra.MatchAll(arguments(1, 1), cobra.OnlyValidArgs),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			schema := datasets.CaseSchema
			if flags := gateCommand().Flags(); args[0] == "config" {
				schema, err = harness.ConfigSchema(func(key string) string {
					if flag := flags.Lookup(strings.ReplaceAll(key, "_", "-")); flag != nil {
						return strings.ReplaceAll(flag.Usage, "`", "")
					}
					return ""
				})
			}
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), strings.TrimSpace(string(schema)))
			}
			return err
		},
	}
}
