package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"skilleval/datasets"
)

// CheckReport finds out whether a report can be written to path without destroying an input.
func (c *Config) CheckReport(path string) error {
	inputs := append([]string{c.Skills, c.System, c.PriceFile, c.Out, c.Baseline}, c.Cases...)
	if slices.ContainsFunc(inputs, func(input string) bool { return input != "" && sameFile(input, path) }) || datasets.IsRunFile(path) {
		return fmt.Errorf("--report %s would overwrite an input or a run file; choose another name", path)
	}
	return checkWritable(path)
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y) || filepath.Clean(a) == filepath.Clean(b)
}

// checkWritable finds out before any token is spent whether path can be replaced.
func checkWritable(path string) error {
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		var probe *os.File
		if probe, err = os.CreateTemp(filepath.Dir(path), ".skilleval-*"); err == nil {
			err = errors.Join(probe.Close(), os.Remove(probe.Name()))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return nil
}
