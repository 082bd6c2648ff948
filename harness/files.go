package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/source"
)

// CheckReport finds out whether a report can be written to path without destroying an input.
func (c *Config) CheckReport(path string) error {
	inputs := append([]string{c.Skills, c.System, c.PriceFile, c.Out, c.Baseline}, c.Cases...)
	named := slices.ContainsFunc(inputs, func(input string) bool { return input != "" && sameFile(input, path) })
	if named || datasets.IsRunFile(path) || strings.EqualFold(filepath.Base(path), "SKILL.md") || c.wouldRead(path) {
		return fmt.Errorf("--report %s would overwrite an input or a run file, or be read as one; choose another name", path)
	}
	return source.CheckWritable(path)
}

// wouldRead reports whether a report at path would replace, or pass for, a file in an input folder.
func (c *Config) wouldRead(path string) bool {
	holds := func(folder string) bool {
		outer, _ := filepath.Abs(folder)
		inner, _ := filepath.Abs(path)
		return folder != "" && strings.HasPrefix(inner, outer+string(filepath.Separator))
	}
	amongCases := slices.ContainsFunc(c.Cases, holds)
	if source.Ext(path) != ".json" || !amongCases && !holds(c.Skills) {
		return amongCases && source.Ext(path) == ".csv"
	}
	text, err := os.ReadFile(path)
	return err == nil && !source.FromJSON(text).IsReport()
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y) || filepath.Clean(a) == filepath.Clean(b)
}
