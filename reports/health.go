package reports

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"skilleval/reports/runfile"
)

// maxUnscored is the share of trials that may be lost to errors before a run has no verdict.
const maxUnscored = 0.01

// Undecided says why a run supports no verdict, or returns "" if it does.
func Undecided(run *runfile.Run) string {
	planned, scored := len(run.Entries)*run.Repeats, 0
	bySkill, example := map[string]int{}, ""
	for _, e := range run.Entries {
		n := 0
		for _, t := range run.Main(e) {
			if t.Err() == "" {
				n++
			} else if example == "" {
				example = " (" + t.Err() + ")"
			}
		}
		for _, name := range e.Skills {
			bySkill[name] += n
		}
		scored += n
	}
	switch {
	case run.End == nil && scored == planned:
		return "the run was cut off before it was closed; --resume goes on with it"
	case run.End == nil:
		return fmt.Sprintf("the run was cut off after %s of %s trials; --resume goes on with it", Thousands(scored), Thousands(planned))
	case run.End.Stopped != "" && scored == planned:
		return "the run stopped before its further trials were done: " + run.End.Stopped
	case run.End.Stopped != "":
		return fmt.Sprintf("the run stopped after %s of %s trials: %s", Thousands(scored), Thousands(planned), run.End.Stopped)
	case float64(planned-scored) > maxUnscored*float64(planned):
		return fmt.Sprintf("%s of %s trials are unscored%s", Thousands(planned-scored), Thousands(planned), example)
	}
	for _, name := range slices.Sorted(maps.Keys(bySkill)) {
		if bySkill[name] == 0 {
			return fmt.Sprintf("every trial of %s is unscored%s", name, example)
		}
	}
	return ""
}

// unscored counts the main trials with no score, and groups them by error, the commonest first.
func unscored(run *runfile.Run) (total int, groups []Unscored) {
	index := map[string]int{}
	for _, e := range run.Entries {
		for _, t := range run.Main(e) {
			if t.Err() == "" {
				continue
			}
			if _, seen := index[t.Err()]; !seen {
				index[t.Err()], groups = len(groups), append(groups, Unscored{Error: t.Err(), Case: e.ID})
			}
			groups[index[t.Err()]].Trials++
			total++
		}
	}
	slices.SortStableFunc(groups, func(a, b Unscored) int { return b.Trials - a.Trials })
	return total, groups
}

// notes lists what a reader must know to read a run's numbers rightly.
func notes(run *runfile.Run, observed int) []string {
	var list []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			list = append(list, fmt.Sprintf(format, args...))
		}
	}
	settings, usage := run.Settings, run.Usage
	add(settings.Model == runfile.Lexical, "bm25 is a built-in word matcher, not a language model; it scores routing only")
	add(observed > 0, "%s of %s cases are observed: their score is agreement with the recording, which may itself be wrong", Thousands(observed), Thousands(len(run.Entries)))
	add(settings.Mode == "catalog" && run.Library.HasSchemas(), "catalog mode shows the model no parameters, so params does not apply")
	add(settings.Only != "", "only %s was offered, so no other skill could take its cases", settings.Only)
	add(usage.Reused > 0, "%s of %s model calls were answered from a recording", Thousands(usage.Reused), Thousands(usage.Calls))
	add(usage.Uncounted > 0, "the server gave no usage for %s of %s calls, which tokens and cost leave out", Thousands(usage.Uncounted), Thousands(usage.Calls))
	add(usage.Unpriced > 0 && usage.Uncounted == 0, "%s has no price, so its cost is unknown; give one under prices in skilleval.yaml", settings.Model)
	add(len(run.Served) > 1, "more than one model answered: %s", strings.Join(run.ServedModels(), ", "))
	if run.Shard != nil {
		add(true, "this is shard %d of %d; skilleval merge joins the shards", run.Shard.Index, run.Shard.Count)
	}
	return append(list, run.Notes...)
}
