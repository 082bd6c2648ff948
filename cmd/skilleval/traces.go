package main

import (
	"errors"

	"skilleval/harness"
)

// tracesFlags are report's flags for scoring recorded traffic. It returns the logs.
func (o *options) tracesFlags() *[]string { return new([]string) }

func (o *options) reportTraces(harness.Config, []string) error { return errors.ErrUnsupported }
