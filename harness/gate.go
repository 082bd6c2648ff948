package harness

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"skilleval/datasets"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/reports"
	"skilleval/reports/runfile"
)

// Outcome is what a gate did.
type Outcome struct {
	Run *runfile.Run
	// Diff is nil when there was no baseline, and Accept recorded the first.
	Diff *reports.Diff
}

// Gate runs the cases, confirms with fresh trials those that moved against c.Baseline, and gives
// the verdict. A regression is not an error; having no verdict is one that wraps ErrNoVerdict.
func Gate(ctx context.Context, c Config) (Outcome, error) {
	base, err := c.openBaseline()
	if err != nil {
		return Outcome{}, err
	} else if base != nil {
		return GateAgainst(ctx, base, c)
	}
	c.Repeats = max(c.Repeats, BaselineRepeats)
	run, err := Run(ctx, c)
	if err == nil {
		if err = run.Save(c.Baseline); err != nil {
			err = fmt.Errorf("%w: %w", ErrNoVerdict, err)
		}
	}
	return Outcome{Run: run}, err
}

// openBaseline returns nil if there is none yet and c.Accept will record it.
func (c *Config) openBaseline() (*runfile.Run, error) {
	switch {
	case c.Baseline == "":
		return nil, errors.New("give --baseline RUN; with --accept, the first run is recorded there")
	case c.Out != "" && sameFile(c.Out, c.Baseline):
		return nil, errors.New("--out is the baseline itself; use --accept to replace a baseline")
	case c.Accept && (c.Shard != "" || c.Quick):
		return nil, errors.New("--accept needs the whole run, so it cannot go with --shard or --quick")
	}
	base, err := runfile.Open(c.Baseline)
	if missing := errors.Is(err, fs.ErrNotExist); missing && !c.Accept {
		return nil, fmt.Errorf("there is no baseline at %s yet; record one with --accept", c.Baseline)
	} else if err != nil && !missing {
		return nil, err
	}
	if c.Accept {
		return base, source.CheckWritable(c.Baseline)
	}
	return base, nil
}

// GateAgainst is Gate with a baseline that is already open.
func GateAgainst(ctx context.Context, base *runfile.Run, c Config) (Outcome, error) {
	s, err := gateSession(ctx, base, c)
	if err != nil {
		return Outcome{}, err
	}
	if err := s.open(ctx, Latest); err != nil {
		return Outcome{}, err
	}
	run := s.writer.Run
	t := trials{base: base, candidates: []*session{s}}
	stopped := t.play(ctx)
	if c.Accept && stopped == nil {
		stopped = s.topUp(ctx)
	}
	if err := s.close(stopped); err != nil {
		return Outcome{Run: run}, err
	}
	d := reports.Compare(base, run, c.Options())
	undecided := d.Require(c.Min)
	outcome := Outcome{run, d}
	if c.Blame && d.Verdict != reports.NoVerdict && (len(d.Broken) > 0 || d.Verdict == reports.Regressed) {
		s.blame(ctx, d)
	}
	switch {
	case c.Accept:
		return outcome, s.accept(base, d)
	case run.Shard != nil:
		return outcome, noVerdict(reports.Undecided(run))
	}
	return outcome, noVerdict(undecided)
}

func gateSession(ctx context.Context, base *runfile.Run, c Config) (*session, error) {
	if why := reports.Undecided(base); why != "" {
		return nil, fmt.Errorf("%s cannot be a baseline: %s", base.Path, why)
	} else if base.Shard != nil {
		return nil, fmt.Errorf("%s is one shard; merge the shards to make a baseline", base.Path)
	}
	if c.Model == "" && c.Client == nil && len(c.Agent) == 0 && c.Replay == "" && base.Settings.Agent == "" {
		c.adopt(base.Settings)
	}
	if c.Quick && c.Shard != "" {
		return nil, errors.New("--quick cannot go with --shard, as a shard alone has no verdict to stop at")
	}
	in := inputs{former: base.Library}
	if mode := replay.Mode(base.Settings.Mode); mode != replay.JSON && !c.Accept {
		in.mode = mode
	}
	s, err := newSession(ctx, c, in)
	if err != nil {
		return nil, err
	}
	s.header.Baseline = base.Fingerprint()
	paired := func(c *datasets.Case) bool {
		e := base.Entry(c.ID)
		return e != nil && e.Digest == c.Digest()
	}
	switch {
	case c.Accept && len(c.Tag)+len(c.ID)+len(c.Only) > 0 && len(s.cases) < len(base.Entries):
		return nil, fmt.Errorf("--accept with --tag, --id or --only would shrink the baseline from %d cases to %d; accept a whole run", len(base.Entries), len(s.cases))
	case !c.Accept && c.Shard == "" && !slices.ContainsFunc(s.cases, paired):
		return nil, fmt.Errorf("none of these cases is in %s with the same id and content; record a new baseline with --accept", base.Path)
	}
	return s, nil
}

// topUp gives every case the trials that a baseline needs. Confirming trials count toward them:
// they were chosen for their case, not for their result.
func (s *session) topUp(ctx context.Context) error {
	var jobs []job
	for _, c := range s.cases {
		jobs = s.missing(jobs, c, 0, max(s.header.Repeats, BaselineRepeats))
	}
	return play(ctx, "topping up", jobs)
}

// accept replaces the baseline with the session's run, and keeps a copy of the old one.
func (s *session) accept(old *runfile.Run, d *reports.Diff) error {
	run := s.writer.Run
	if why := reports.Undecided(run); why != "" {
		return noVerdict(why + "; the baseline was left as it was")
	}
	header := run.Header
	header.Repeats, header.Baseline = max(header.Repeats, BaselineRepeats), ""
	w, err := runfile.Create("", header, s.library, s.cases)
	if err == nil {
		err = errors.Join(w.Copy(run), w.Close(""))
	}
	if err == nil {
		if why := reports.Undecided(w.Run); why != "" {
			return noVerdict(why + "; the baseline was left as it was")
		}
		if s.RunsDir != "" {
			err = old.Save(s.newRunPath("-former-baseline"))
		}
	}
	if err == nil {
		err = w.Run.Save(s.Baseline)
	}
	if err != nil {
		return fmt.Errorf("%w: %w; the baseline was left as it was", ErrNoVerdict, err)
	}
	d.Accepted = s.Baseline
	return nil
}
