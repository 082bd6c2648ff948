package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"skilleval/datasets/importers"
	"skilleval/datasets/importers/bfcl"
)

func importCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "import FILE... --out CASES", Short: "Turn recorded traffic into cases", Args: arguments(1, 1)}
	out := cmd.Flags().String("out", "cases.yaml", "add the cases to this `FILE`")
	answers := cmd.Flags().String("answers", "", "the `FILE` of answers to BFCL questions")
	cmd.Flags().String("from", "", "the `FORMAT`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cases, err := bfcl.Read(args[0], *answers)
		if err != nil {
			return err
		}
		added, err := importers.Append(*out, cases)
		if err == nil {
			fmt.Fprintf(cmd.OutOrStdout(), "Added %d cases to %s.\n", added, *out)
		}
		return err
	}
	return cmd
}
