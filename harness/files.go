package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"skilleval/datasets"
	"skilleval/datasets/source"
)

// CheckReport finds out whether a report can be written to path without destroying an input.
func (c *Config) CheckReport(path string) error {
	inputs := append([]string{c.Skills, c.System, c.PriceFile, c.Out, c.Baseline}, c.Cases...)
	if slices.ContainsFunc(inputs, func(input string) bool { return input != "" && sameFile(input, path) }) || datasets.IsRunFile(path) {
		return fmt.Errorf("--report %s would overwrite an input or a run file; choose another name", path)
	}
	return source.CheckWritable(path)
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y) || filepath.Clean(a) == filepath.Clean(b)
}
