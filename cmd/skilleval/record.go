package main

import "github.com/spf13/cobra"

func recordCommand() *cobra.Command { return &cobra.Command{Use: "record"} }
