package main

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/sync/errgroup"
	"golang.org/x/term"

	"skilleval/datasets/source"
	"skilleval/harness"
	"skilleval/reports"
	"skilleval/reports/render"
	"skilleval/reports/runfile"
)

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func colorful(w io.Writer) bool {
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// progress returns a progress bar on a terminal, and nil elsewhere.
func progress(w io.Writer) func(string, int, int) {
	if !isTerminal(w) {
		return nil
	}
	var bar *progressbar.ProgressBar
	return func(phase string, done, total int) {
		if bar == nil || done == 0 || bar.IsFinished() {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(phase),
				progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionThrottle(80*time.Millisecond),
				progressbar.OptionSetRenderBlankState(true), progressbar.OptionSetSpinnerChangeInterval(0))
		}
		_ = bar.Set(done) // a bar that cannot be drawn must not stop a run
	}
}

// checkOutputs finds a report that could not be written, before any token is spent.
func checkOutputs(c harness.Config) error {
	_, err := render.ParseFormat(c.Format)
	for _, path := range c.Report {
		_, badName := render.FormatOf(path)
		if err = errors.Join(err, badName); badName == nil {
			err = errors.Join(err, c.CheckReport(path))
		}
	}
	return err
}

// show writes a result to standard output and to each --report, and returns what the command
// should: outcome, which is the harness's error, or else errFailed for a failing result.
func (o *options) show(c harness.Config, r render.Result, outcome error) error {
	if isTerminal(o.cmd.ErrOrStderr()) {
		fmt.Fprint(o.cmd.ErrOrStderr(), "\r\x1b[K") // a bar that was cut short
	}
	if outcome != nil {
		r.Undecided = strings.TrimPrefix(outcome.Error(), harness.ErrNoVerdict.Error()+": ")
	}
	// The files come first, as a closed pipe on standard output ends the process.
	var err error
	for _, path := range c.Report {
		if r.Plan != nil {
			break
		}
		format, _ := render.FormatOf(path)
		err = errors.Join(err, source.WriteAtomic(path, func(w io.Writer) error { return render.Write(w, format, r, render.Options{All: true}) }))
	}
	format, _ := render.ParseFormat(c.Format)
	stdout := bufio.NewWriter(o.cmd.OutOrStdout())
	err = errors.Join(err, render.Write(stdout, format, r, render.Options{Color: colorful(o.cmd.OutOrStdout()), All: o.all}), stdout.Flush())
	// Annotations go to standard error, which runners read too, so that standard output stays whole.
	if os.Getenv("GITHUB_ACTIONS") == "true" && r.Plan == nil && !isShard(r, outcome) {
		err = errors.Join(err, render.Annotate(o.cmd.ErrOrStderr(), r, inWorkspace))
	}
	switch {
	case err != nil:
		return fmt.Errorf("%w: %w", harness.ErrNoVerdict, err)
	case outcome != nil:
		return outcome
	case failing(r):
		return errFailed
	}
	return nil
}

// isShard reports whether the result is a gate's shard that went well, and so awaits its merge.
func isShard(r render.Result, outcome error) bool {
	return outcome == nil && r.Diff != nil && r.Diff.Candidate.Shard != nil
}

// inWorkspace returns a file's path from the root of the repository, or "" if it is not in there.
func inWorkspace(file string) string {
	resolve := func(path string) string {
		path, _ = filepath.Abs(path)
		path, _ = filepath.EvalSymlinks(path) // "" if there is no such file
		return path
	}
	path, err := filepath.Rel(resolve(os.Getenv("GITHUB_WORKSPACE")), resolve(file))
	if err != nil || path == "." || file == "" || !filepath.IsLocal(path) {
		return ""
	}
	return filepath.ToSlash(path)
}

func failing(r render.Result) bool {
	failed := func(d *reports.Diff) bool {
		return d != nil && (d.Verdict == reports.Regressed && d.Accepted == "" || len(d.Missed) > 0)
	}
	if r.Comparison != nil {
		for _, arm := range r.Comparison.Arms {
			if failed(arm.Diff) {
				return true
			}
		}
	}
	return failed(r.Diff) || r.Summary != nil && len(r.Summary.Missed) > 0 || r.Trend != nil && len(r.Trend.Missed) > 0
}

// showRun summarises a run and holds it to --min.
func (o *options) showRun(c harness.Config, run *runfile.Run, outcome error) error {
	summary, undecided := summarize(c, run)
	return o.show(c, render.Result{Summary: summary}, cmp.Or(outcome, undecided))
}

// summarize also returns an error if the run supports no verdict.
func summarize(c harness.Config, run *runfile.Run) (*reports.Summary, error) {
	summary := reports.Summarize(run)
	if summary.Undecided == "" {
		summary.Require(c.Min)
	}
	if summary.Undecided != "" {
		return summary, fmt.Errorf("%w: %s", harness.ErrNoVerdict, summary.Undecided)
	}
	return summary, nil
}

// showDiff gives the verdict on two stored runs.
func (o *options) showDiff(c harness.Config, base, candidate *runfile.Run) error {
	if err := c.CheckMin(candidate.Metrics); err != nil {
		return err
	}
	d := reports.Compare(base, candidate, c.Options())
	var outcome error
	if why := d.Require(c.Min); why != "" {
		outcome = fmt.Errorf("%w: %s", harness.ErrNoVerdict, why)
	}
	return o.show(c, render.Result{Diff: d}, outcome)
}

func (o *options) showPlan(c harness.Config, plan *reports.Plan, err error) error {
	if err != nil {
		return err
	}
	return o.show(c, render.Result{Plan: plan}, nil)
}

// openRuns reads run files, and reports every one that cannot be read.
func openRuns(paths []string) ([]*runfile.Run, error) {
	runs, errs := make([]*runfile.Run, len(paths)), make([]error, len(paths))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, path := range paths {
		group.Go(func() error {
			runs[i], errs[i] = runfile.Open(path)
			return nil
		})
	}
	return runs, errors.Join(append(errs, group.Wait())...)
}
