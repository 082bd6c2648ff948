// Simulate prints the tables of docs/accuracy.md: how the gate, --quick and blame do against a
// simulated model with known pass rates.
//
//	go run ./scripts/simulate [-suites N] [-seed N] [power] [alarms] [single] [quick] [blame]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"runtime/debug"
	"slices"

	sim "skilleval/internal/simulation"
)

func main() {
	suites := flag.Int("suites", 500, "suites for each row")
	seed := flag.Uint64("seed", 1_000_000, "the first suite's seed")
	flag.Parse()
	debug.SetGCPercent(800)
	tables := []struct {
		name  string
		print func(context.Context, uint64, int) error
	}{{"power", power}, {"alarms", alarms}, {"single", single}, {"quick", quick}, {"blame", blame}}
	for _, table := range tables {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), table.name) {
			if err := table.print(context.Background(), *seed, *suites); err != nil {
				log.Fatal(err)
			}
			fmt.Println()
		}
	}
}

func power(ctx context.Context, seed uint64, suites int) error {
	scenarios := []sim.Scenario{
		sim.NoChange, sim.Churn, sim.ThreeCases, sim.ThreeCases.Edited(), sim.HalfTrials, sim.HalfTrials.Edited(), sim.SpreadBreaks, sim.SpreadSlips,
	}
	results, err := sim.Gates(ctx, sim.Design, 3, scenarios, seed, suites)
	fmt.Println("| What happened | Alarms | Calls a case | Interval of the change covers | Interval of the rate covers |\n|---|---|---|---|---|")
	for i, r := range results {
		fmt.Printf("| %s | %.1f%% | %.2f | %.1f%% | %.1f%% |\n", scenarios[i].Name, 100*r.Share(r.Alarms), r.CallsPerCase(), 100*r.Share(r.ChangeCovered), 100*r.Share(r.RateCovered))
	}
	return err
}

func alarms(ctx context.Context, seed uint64, suites int) error {
	fmt.Println("| Suite | Suites | False alarms, no change | With churn | False `improved` | Interval of the change covers | Interval of the rate covers |\n|---|---|---|---|---|---|---|")
	for _, row := range sim.Hard {
		n := suites
		if len(row.Sizes) > 100 {
			n /= 4
		}
		r, err := sim.Gates(ctx, row.Shape, row.Repeats, []sim.Scenario{sim.NoChange, sim.Churn}, seed, n)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %d | %.1f%% | %.1f%% | %.1f%% | %.1f%% | %.1f%% |\n", row.Name, n, 100*r[0].Share(r[0].Alarms), 100*r[1].Share(r[1].Alarms),
			50*r[0].Share(r[0].Improved+r[1].Improved), 50*r[0].Share(r[0].ChangeCovered+r[1].ChangeCovered), 50*r[0].Share(r[0].RateCovered+r[1].RateCovered))
	}
	return nil
}

func single(ctx context.Context, seed uint64, suites int) error {
	fmt.Println("| Suite | What happened | Suites | Alarms, `compare` | Alarms, `diff` |\n|---|---|---|---|---|")
	bunched := sim.Hard[5].Shape
	for _, row := range []struct {
		sim.Shape
		sim.Scenario
	}{{sim.Design, sim.NoChange}, {sim.Design, sim.Churn}, {bunched, sim.Churn}, {sim.Design, sim.ThreeCases.Edited()}, {sim.Design, sim.HalfTrials.Edited()}, {sim.Design, sim.SpreadBreaks}} {
		compare, diff, err := sim.Unbaselined(ctx, row.Shape, row.Scenario, seed, suites/4)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %s | %d | %.1f%% | %.1f%% |\n", row.Shape.Name, row.Scenario.Name, diff.Suites, 100*compare.Share(compare.Alarms), 100*diff.Share(diff.Alarms))
	}
	return nil
}

func quick(ctx context.Context, seed uint64, suites int) error {
	fmt.Println("| Command | Suites | Regression confirmed | Calls, quick | Calls, full | Suites over a fifth |\n|---|---|---|---|---|---|")
	for i, command := range []string{"gate", "compare"} {
		r, err := sim.Quick(ctx, i == 1, seed, suites/4)
		if err != nil {
			return err
		}
		fmt.Printf("| `%s --quick` | %d | %.1f%% | %d | %d | %d |\n", command, r.Suites, 100*float64(r.Confirmed)/float64(r.Suites), r.QuickCalls/r.Suites, r.FullCalls/r.Suites, r.Over)
	}
	return nil
}

func blame(ctx context.Context, seed uint64, suites int) error {
	fmt.Println("| Runs | Exactly that sentence, within 150 calls | An innocent edit | Calls, mean | Calls, most |\n|---|---|---|---|---|")
	for i, runs := range []string{"two plain runs of one trial a case", "a baseline and a gate, with flaky cases too"} {
		r, err := sim.Blames(ctx, i == 1, seed, suites)
		if err != nil {
			return err
		}
		fmt.Printf("| %s | %.1f%% | %.1f%% | %d | %d |\n", runs, 100*float64(r.Exact)/float64(r.Suites), 100*float64(r.Innocent)/float64(r.Suites), r.Calls/r.Suites, r.MostCalls)
	}
	return nil
}
