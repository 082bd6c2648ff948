package harness

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/source"
	"skilleval/reports"
	"skilleval/reports/runfile"
)

func suiteDigest(cases []*datasets.Case) string {
	parts := make([]string, len(cases))
	for i, c := range cases {
		parts[i] = source.Digest(c.ID, c.Digest(), strconv.FormatBool(c.Critical))
	}
	slices.Sort(parts)
	return source.Digest(parts...)
}

// shardOf keeps the cases of one shard. Skills are dealt out whole, the largest first, each to
// the emptiest shard; the deal depends on the suite alone, not on the order of its cases.
func shardOf(cases []*datasets.Case, shard runfile.Shard) ([]*datasets.Case, error) {
	sizes := map[string]int{}
	for _, c := range cases {
		sizes[firstSubject(c)]++
	}
	if len(sizes) < shard.Count {
		return nil, fmt.Errorf("--shard: the cases cover %s, too few for %d shards", reports.Plural(len(sizes), "skill"), shard.Count)
	}
	loads, mine := make([]int, shard.Count), map[string]bool{}
	for _, name := range slices.SortedFunc(maps.Keys(sizes), func(a, b string) int { return cmp.Or(sizes[b]-sizes[a], cmp.Compare(a, b)) }) {
		emptiest := slices.Index(loads, slices.Min(loads))
		loads[emptiest] += sizes[name]
		mine[name] = emptiest == shard.Index-1
	}
	return slices.DeleteFunc(slices.Clone(cases), func(c *datasets.Case) bool { return !mine[firstSubject(c)] }), nil
}

// Merge joins the shards of one run into a run file at out, or in memory if out is "".
func Merge(out string, shards ...*runfile.Run) (*runfile.Run, error) {
	if err := checkShards(shards); err != nil {
		return nil, err
	}
	shards = slices.SortedFunc(slices.Values(shards), func(a, b *runfile.Run) int { return a.Shard.Index - b.Shard.Index })
	header := shards[0].Header
	header.Shard, header.Suite, header.Notes = nil, "", nil
	var cases []*datasets.Case
	for _, shard := range shards {
		more, err := shard.Cases()
		if err != nil {
			return nil, err
		}
		cases, header.Notes = append(cases, more...), append(header.Notes, shard.Notes...)
	}
	slices.Sort(header.Notes)
	header.Notes = slices.Compact(header.Notes)
	if suiteDigest(cases) != shards[0].Suite {
		return nil, errors.New("the shards' cases do not add up to the suite that they were cut from")
	}
	slices.SortStableFunc(cases, func(a, b *datasets.Case) int {
		return cmp.Or(cmp.Compare(a.Pos.File, b.Pos.File), a.Pos.Line-b.Pos.Line)
	})
	w, err := runfile.Create(out, header, shards[0].Library, cases)
	if err != nil {
		return nil, err
	}
	for _, shard := range shards {
		if err := w.Copy(shard); err != nil {
			return nil, errors.Join(err, w.Abandon())
		}
	}
	return w.Run, w.Close("")
}

func checkShards(shards []*runfile.Run) error {
	if len(shards) == 0 {
		return errors.New("no shards to merge")
	}
	var problems source.Problems
	first, seen := shards[0], map[int]string{}
	for _, run := range shards {
		pos := source.Pos{File: run.Path}
		if run.Shard == nil {
			problems.Add(pos, "not a shard; only runs made with --shard can be merged")
			continue
		} else if first.Shard == nil {
			continue
		}
		differences := reports.ChangedSettings(first.Header, run.Header)
		for what, same := range map[string]bool{
			"number of shards": run.Shard.Count == first.Shard.Count, "cases": run.Suite == first.Suite,
			"skills": run.Library.Digest() == first.Library.Digest(), "repeats": run.Repeats == first.Repeats,
			"baseline": run.Baseline == first.Baseline, "metrics": slices.Equal(run.Metrics, first.Metrics),
			"judge": run.Settings.JudgeIdentity == first.Settings.JudgeIdentity,
		} {
			if !same && !slices.Contains(differences, what) {
				differences = append(differences, what)
			}
		}
		slices.Sort(differences)
		switch {
		case len(differences) > 0:
			problems.Add(pos, "not of the same run as %s: they differ in %s", first.Path, strings.Join(differences, ", "))
		case seen[run.Shard.Index] != "":
			problems.Add(pos, "shard %d of %d is given twice, also as %s", run.Shard.Index, run.Shard.Count, seen[run.Shard.Index])
		case run.End == nil || run.End.Stopped != "":
			problems.Add(pos, "%s", reports.Undecided(run))
		}
		seen[run.Shard.Index] = cmp.Or(run.Path, "another")
	}
	for i := 1; first.Shard != nil && i <= min(first.Shard.Count, len(shards)+10); i++ {
		if seen[i] == "" {
			problems.Add(source.Pos{}, "shard %d of %d is missing", i, first.Shard.Count)
		}
	}
	return problems.Err()
}
