package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/replay/models"
	"skilleval/reports/runfile"
	"skilleval/scorers"
)

// session is one library and one model, checked and ready to play.
type session struct {
	Config
	library *skills.Library
	cases   []*datasets.Case
	header  runfile.Header
	// usualMode is settled on the whole suite, so that a shard or a selection plays as it would.
	usualMode replay.Mode

	agent     replay.Agent
	executor  executor
	scorers   []scorers.Scorer
	recorded  *runfile.Run // given by --replay or --reuse
	recording *runfile.Recording
	purse     *purse
	// modelPrice and judgePrice are nil if unknown.
	modelPrice, judgePrice *models.Price

	writer *runfile.Writer
}

// inputs are what a session starts from, besides its Config.
type inputs struct {
	// former holds skills that cases may name although the library lacks them.
	former *skills.Library
	cases  []*datasets.Case // if set, the Config's are not read
	purse  *purse           // if set, shared with other sessions
	mode   replay.Mode      // if set, the default, so that like is compared with like
}

// newSession reads and checks everything. It spends no token and writes no file.
func newSession(ctx context.Context, c Config, in inputs) (*session, error) {
	s := &session{Config: c, purse: cmp.Or(in.purse, newPurse(c.Budget))}
	if err := s.openRecording(); err != nil {
		return nil, err
	}
	if err := s.Check(); err != nil {
		return nil, err
	}
	if err := s.load(ctx, in); err != nil {
		return nil, err
	}
	var err error
	if s.executor, err = s.openExecutor(); err != nil {
		return nil, err
	}
	s.header.Settings.Executed = s.executor.names
	if err := errors.Join(s.buildAgent(), s.buildScorers(), s.checkCases()); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *session) openRecording() (err error) {
	path := cmp.Or(s.Replay, s.Reuse)
	if path == "" {
		return nil
	}
	if s.recorded, err = runfile.Open(path); err != nil {
		return err
	}
	if s.Model == "" {
		s.adopt(s.recorded.Settings)
	}
	if s.Replay != "" {
		s.Repeats = cmp.Or(s.Repeats, s.recorded.Repeats)
	}
	s.recording, err = runfile.NewRecording(s.recorded)
	return err
}

// load reads the skills, the cases and the system prompt, and reports all their mistakes at once.
func (s *session) load(ctx context.Context, in inputs) error {
	library, libraryErr := s.LoadLibrary(ctx)
	if library == nil && libraryErr == nil && s.recorded != nil {
		library = s.recorded.Library
	}
	if library != nil {
		s.warn(library.Notes...)
	}
	var casesErr, systemErr error
	if s.cases = in.cases; s.cases == nil && (libraryErr == nil || len(s.Cases) > 0) {
		s.cases, casesErr = s.loadCases(datasets.Options{Library: library, Former: in.former, Lenient: libraryErr != nil})
	}
	if s.System != "" {
		s.SystemPrompt, systemErr = source.ReadText(s.System)
	}
	if err := errors.Join(libraryErr, casesErr, systemErr); err != nil {
		return err
	}
	s.library, s.usualMode = library, cmp.Or(in.mode, usualMode(library, s.cases))
	s.header = runfile.Header{
		Started: time.Now().UTC(), Repeats: cmp.Or(s.Repeats, 1), SystemFile: s.System,
		Settings: runfile.Settings{System: strings.TrimSpace(s.SystemPrompt), Only: s.Only},
	}
	return s.narrow()
}

// LoadCases reads the cases that c names, or else the eval files beside the skills.
func (c *Config) LoadCases(o datasets.Options) ([]*datasets.Case, error) {
	if o.Warn = c.Warn; c.Suite != nil {
		return datasets.Check(c.Suite, o)
	}
	paths := c.Cases
	if len(paths) == 0 {
		paths = datasets.Discover(o.Library)
	}
	if len(paths) == 0 && o.Library == nil {
		return nil, errors.New("give --skills and --cases, or run `skilleval init` to write a skilleval.yaml")
	} else if len(paths) == 0 {
		return nil, errors.New("no cases: give --cases, or keep evals/evals.json or tests/test_cases.json beside a skill; `skilleval init` writes starter cases")
	}
	return datasets.Load(paths, o)
}

func (s *session) loadCases(o datasets.Options) ([]*datasets.Case, error) {
	if s.recorded != nil && s.Suite == nil && len(s.Cases) == 0 && (s.Skills == "" || len(datasets.Discover(o.Library)) == 0) {
		return s.recorded.Cases()
	}
	return s.LoadCases(o)
}

// narrow applies --tag, --id, --only and --shard.
func (s *session) narrow() (err error) {
	if s.cases, err = datasets.Select(s.cases, s.Tag, s.ID); err != nil {
		return err
	}
	if s.Only != "" {
		only := s.library.Get(s.Only)
		if only == nil {
			return fmt.Errorf("--only: unknown skill %q%s", s.Only, source.Suggest(s.Only, s.library.Names()))
		}
		s.library = skills.NewLibrary(only)
		// A case that needs another skill could only fail.
		s.cases = slices.DeleteFunc(slices.Clone(s.cases), func(c *datasets.Case) bool {
			return c.Skills != nil || c.OnlyForbids() && !slices.Contains(c.Never, s.Only) ||
				slices.ContainsFunc(c.Expected(), func(call datasets.Call) bool { return !slices.Contains(call.Skill, s.Only) })
		})
		if len(s.cases) == 0 {
			return fmt.Errorf("--only %s: no case is about that skill alone", s.Only)
		}
	}
	if s.header.Shard, _ = s.shard(); s.header.Shard != nil {
		s.header.Suite = suiteDigest(s.cases)
		s.cases, err = shardOf(s.cases, *s.header.Shard)
	}
	return err
}

func (s *session) buildScorers() error {
	var outcome scorers.Outcome
	if s.Judge != "" {
		asker, price, err := s.asker(s.Judge, false, &runfile.Settings{})
		if err != nil {
			return err
		}
		if s.Replay != "" && s.recorded.Settings.Judge == s.Judge && s.Models[s.Judge].Extra == nil {
			asker.Identity = s.recorded.Settings.JudgeIdentity
		}
		outcome.Judge, s.judgePrice = &scorers.Judge{Asker: asker}, price
		s.header.Settings.Judge, s.header.Settings.JudgeIdentity = s.Judge, asker.Identity
	}
	s.scorers = append([]scorers.Scorer{outcome, scorers.Amounts{Price: s.modelPrice}}, s.Scorers...)
	for _, scorer := range s.scorers {
		for _, m := range scorer.Metrics() {
			if m.Name == "" || slices.ContainsFunc(s.header.Metrics, func(other scorers.Metric) bool { return other.Name == m.Name }) {
				return fmt.Errorf("a scorer declares the metric %q, which is empty or taken", m.Name)
			}
			m.Unit = cmp.Or(m.Unit, scorers.Rate)
			s.header.Metrics = append(s.header.Metrics, m)
		}
	}
	return s.CheckMin(s.header.Metrics)
}
