// Goapi is the benchmark's work through the Go API. It is a program of its own so that the bare
// client does not pay for loading skilleval.
package main

import (
	"context"
	"fmt"
	"log"

	"skilleval/harness"
	"skilleval/reports"
)

func main() {
	run, err := harness.Run(context.Background(), harness.Config{Skills: "tools.json", Cases: []string{"cases.yaml"}, Model: "gpt-4o-mini", Concurrency: 32})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(reports.Percent(reports.Summarize(run).Metrics["pass"].Value), "pass")
}
