package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/reports"
	"skilleval/reports/runfile"
)

// RunsDir is where the command keeps runs, and Latest the name there of the newest.
const (
	RunsDir = ".skilleval/runs"
	Latest  = "latest.jsonl"
)

// Run plays every case and scores it. If the run was started but supports no verdict, it is
// returned together with an error that wraps ErrNoVerdict.
func Run(ctx context.Context, c Config) (*runfile.Run, error) {
	s, err := newSession(ctx, c, inputs{})
	if err != nil {
		return nil, err
	}
	return s.run(ctx, func() error { return play(ctx, "running", screen(s.cases, s)) })
}

// run writes a run whose trials come from fill, which returns why it stopped early, if it did.
func (s *session) run(ctx context.Context, fill func() error) (*runfile.Run, error) {
	if err := s.open(ctx, Latest); err != nil {
		return nil, err
	}
	if err := s.close(fill()); err != nil {
		return s.writer.Run, err
	}
	return s.writer.Run, noVerdict(reports.Undecided(s.writer.Run))
}

// open starts what runs skills, and the run file. If it succeeds, close must follow.
func (s *session) open(ctx context.Context, latest string) (err error) {
	if err = s.executor.start(ctx); err == nil {
		err = s.openFile(latest)
	}
	if err != nil {
		s.executor.close()
	}
	return err
}

// openFile starts or resumes the run file. One that is not given a path is also linked as latest.
func (s *session) openFile(latest string) (err error) {
	path := s.Out
	if path == "" && s.RunsDir != "" {
		latest = filepath.Join(s.RunsDir, latest)
		if _, err := os.Stat(latest); s.Resume && err == nil {
			path = latest
		} else {
			path = s.newRunPath("")
			defer s.link(path, latest)
		}
	}
	if !s.Resume || path == "" {
		s.writer, err = runfile.Create(path, s.header, s.library, s.cases)
		return err
	}
	s.writer, err = runfile.Resume(path, s.header, s.library, s.cases, func(run *runfile.Run) error {
		if err := s.checkResume(run); err != nil || reports.Undecided(run) != "" {
			return err
		}
		// Old results must not pass for tonight's.
		finished := fmt.Sprintf("%s was finished on %s", path, run.End.Finished.Format("2006-01-02 at 15:04 MST"))
		if s.Out == "" && reports.Summarize(run).Errors == 0 {
			return fmt.Errorf("%s, so there is nothing to resume; leave out --resume for a new run", finished)
		}
		s.warn(finished + ", so these are its results, not new ones")
		return nil
	})
	if err == nil {
		s.purse.spent += s.writer.Run.Usage.Spent + s.writer.Run.JudgeUsage.Spent + s.writer.Run.BlameSpent
	}
	return err
}

func (s *session) newRunPath(suffix string) string {
	return filepath.Join(s.RunsDir, s.header.Started.Format("20060102-150405-")+strings.ToLower(rand.Text()[:4])+suffix+".jsonl")
}

// link gives the run its second name from the start, so that --resume finds it after a kill.
func (s *session) link(path, latest string) {
	if s.writer == nil {
		return
	}
	// Runs hold users' requests, and must not be committed by accident.
	if home := filepath.Dir(s.RunsDir); filepath.Base(home) == filepath.Dir(RunsDir) {
		_ = os.WriteFile(filepath.Join(home, ".gitignore"), []byte("*\n"), 0o644) // a courtesy, not worth failing for
	}
	temp := path + ".link"
	err := os.Link(path, temp)
	if err != nil {
		err = os.Symlink(filepath.Base(path), temp)
	}
	if err = cmp.Or(err, os.Rename(temp, latest)); err != nil {
		_ = os.Remove(latest) // an older run must not pass for this one
		s.warn(fmt.Sprintf("%s could not be made: %v", latest, err))
	}
}

// checkResume refuses to mix two different runs in one file.
func (s *session) checkResume(run *runfile.Run) error {
	differences := reports.ChangedSettings(run.Header, s.header)
	differs := func(what string, same bool) {
		if !same {
			differences = append(differences, what)
		}
	}
	if edits := skills.Edits(run.Library, s.library); len(edits) > 0 {
		differs("skills ("+edits[0].Label()+")", false)
	}
	differs("cases", slices.EqualFunc(run.Entries, s.cases, func(e *runfile.Entry, c *datasets.Case) bool {
		return e.ID == c.ID && e.Digest == c.Digest() && e.Critical == c.Critical && slices.Equal(e.Tags, c.Tags)
	}))
	differs("repeats", run.Repeats == s.header.Repeats)
	differs("judge's settings", run.Settings.JudgeIdentity == s.header.Settings.JudgeIdentity || run.Settings.Judge != s.Judge)
	differs("metrics", slices.Equal(run.Metrics, s.header.Metrics))
	differs("baseline", run.Baseline == s.header.Baseline)
	differs("shard", run.Suite == s.header.Suite && *cmp.Or(run.Shard, &runfile.Shard{}) == *cmp.Or(s.header.Shard, &runfile.Shard{}))
	if len(differences) > 0 {
		return fmt.Errorf("cannot resume %s, which was started with other %s; undo that, or start a new run", run.Path, strings.Join(differences, ", "))
	}
	return nil
}

// close ends the run file, noting why the run stopped early if it did.
func (s *session) close(stopped error) error {
	why := ""
	if stopped != nil {
		why = stopped.Error()
	}
	s.executor.close()
	if err := s.writer.Close(why); err != nil {
		return fmt.Errorf("%w: %w", ErrNoVerdict, err)
	}
	return nil
}
