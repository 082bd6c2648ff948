package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/replay/models"
	"skilleval/replay/models/openai"
	"skilleval/replay/routing"
	"skilleval/reports/runfile"
)

// buildAgent chooses what plays the cases, and notes its settings in the header.
func (s *session) buildAgent() (err error) {
	settings := &s.header.Settings
	settings.Model = s.Model
	if len(s.Agent) > 0 || s.Replay != "" && s.recorded.Settings.Agent != "" {
		if s.TopK > 0 || s.Host != "" {
			return errors.New("--agent drives a real program, which shows skills in its own way; leave out --top-k and --host")
		}
		s.agent, err = s.externalAgent()
		return err
	}
	retriever, err := s.retriever()
	switch {
	case err != nil:
		return err
	case s.Model == runfile.Lexical && s.Host != "":
		return errors.New("--host changes what a language model is shown, so it cannot go with --model bm25")
	case s.Model == runfile.Lexical:
		s.agent = &routing.Router{Retriever: retriever, TopK: s.TopK}
		return nil
	case s.Model == "" && s.Client != nil:
		settings.Model = "custom"
	case s.Model == "" && !slices.ContainsFunc(s.cases, func(c *datasets.Case) bool { return !c.Direct() }):
		settings.Model = "none"
		return nil
	case s.Model == "":
		return errors.New("give --model NAME (bm25 is built in, and needs no key)")
	}
	player := &replay.Player{
		Mode: s.mode(), System: settings.System, MaxTurns: s.MaxTurns,
		Executor: s.executor.Executor, Retriever: retriever, TopK: s.TopK,
	}
	settings.Mode, settings.Host, settings.MaxTurns, s.agent = string(player.Mode), s.Host, s.MaxTurns, player
	if s.Host != "" {
		if player.List, err = s.hostLister(); err != nil {
			return err
		}
	}
	player.Asker, s.modelPrice, err = s.asker(settings.Model, true, settings)
	return err
}

func (s *session) mode() replay.Mode {
	if s.Host != "" {
		return replay.Catalog
	}
	return cmp.Or(replay.Mode(s.Mode), s.usualMode)
}

// usualMode is catalog for a library of plain instructions, and tools for anything that takes arguments.
func usualMode(library *skills.Library, cases []*datasets.Case) replay.Mode {
	takesArguments := func(c *datasets.Case) bool {
		return c.Skills.HasSchemas() || c.Args != nil || slices.ContainsFunc(c.Calls, func(call datasets.Call) bool { return call.Args != nil })
	}
	if library.HasSchemas() || slices.ContainsFunc(cases, takesArguments) {
		return replay.Tools
	}
	return replay.Catalog
}

// asker connects to a model, through the recording, the budget and retries, and notes its settings.
func (s *session) asker(name string, tested bool, settings *runfile.Settings) (replay.Asker, *models.Price, error) {
	e, err := s.endpoint(name, tested)
	if err != nil {
		return replay.Asker{}, nil, err
	}
	price, err := s.price(name)
	if err != nil {
		return replay.Asker{}, nil, err
	}
	settings.API, settings.Temperature, settings.MaxTokens = string(e.API), e.Temperature, e.MaxTokens
	if e.Model != name {
		settings.ModelID = e.Model
	}
	if e.Extra != nil || e.Strict {
		settings.Extra = source.Digest(source.FromJSON(e.Extra).Canonical(), strconv.FormatBool(e.Strict))
	}
	if _, configured := s.Models[name]; s.Replay != "" && tested && s.recorded.Settings.Model == name {
		if settings.API = s.recorded.Settings.API; !configured {
			settings.ModelID, settings.Extra = s.recorded.Settings.ModelID, s.recorded.Settings.Extra
		}
	}
	asker := replay.Asker{Identity: source.Digest(cmp.Or(settings.ModelID, name), string(source.Encode(e.Temperature)), strconv.Itoa(e.MaxTokens), settings.Extra)}
	if s.recording != nil {
		asker.Recording = s.recording
	}
	if s.Replay != "" {
		return asker, price, nil
	}
	if s.Budget > 0 && price == nil {
		return asker, nil, fmt.Errorf("--budget needs a price for %s; give one under prices in skilleval.yaml", name)
	}
	client := s.Client
	if client == nil || !tested {
		if client, err = connect(e); err != nil {
			return asker, nil, err
		}
		if tested {
			err = s.checkToolCount(e)
		}
	}
	asker.Model = s.retrier().Wrap(s.purse.guard(client, price, e.MaxTokens))
	return asker, price, err
}

func (s *session) retrier() *models.Retrier {
	return &models.Retrier{Retries: *cmp.Or(s.Retries, new(DefaultRetries)), Timeout: cmp.Or(s.Timeout, DefaultTimeout), Backoff: 50 * time.Millisecond}
}

func (s *session) checkToolCount(e models.Endpoint) error {
	limit, most := openai.MaxTools(&e), len(s.library.Enabled())
	for _, c := range s.cases {
		most = max(most, len(c.Skills.All()))
	}
	if s.TopK > 0 {
		most = min(most, s.TopK)
	}
	if limit > 0 && most > limit && s.header.Settings.Mode == string(replay.Tools) {
		return fmt.Errorf("%d tools are more than the %d that this API takes; offer the best with --top-k, or list them with --mode catalog", most, limit)
	}
	return nil
}

func (s *session) retriever() (replay.Retriever, error) {
	if s.TopK == 0 {
		return nil, nil
	}
	settings := &s.header.Settings
	if settings.TopK, settings.Retriever = s.TopK, "bm25"; s.Embeddings == "" || s.Retriever == "bm25" {
		return &routing.BM25{}, nil
	}
	settings.Retriever, settings.Embeddings = cmp.Or(s.Retriever, "embeddings"), s.Embeddings
	if s.Replay != "" {
		return s.recordedRanks()
	}
	e, err := s.endpoint(s.Embeddings, false)
	embedder, retrier := openai.NewEmbedder(e), s.retrier()
	return &routing.Embeddings{Hybrid: s.Retriever == "hybrid", Embed: func(ctx context.Context, texts []string) (vectors [][]float64, err error) {
		err = retrier.Do(ctx, func(ctx context.Context) (err error) {
			vectors, err = embedder.Embed(ctx, texts)
			return err
		})
		return vectors, err
	}}, err
}

// ranks replays retrieval, by library digest and query, so that a replay needs no embeddings server.
type ranks map[[2]string][]replay.Candidate

func (s *session) recordedRanks() (ranks, error) {
	r, was, is := ranks{}, s.recorded.Settings, s.header.Settings
	if was.TopK != is.TopK || was.Retriever != is.Retriever || was.Embeddings != is.Embeddings {
		return r, nil
	}
	return r, s.recorded.Records(func(record *runfile.Record) error {
		c, err := s.recorded.Case(s.recorded.Entry(record.Case))
		if err == nil && record.Trace.Offered != nil {
			task := replay.Task{Request: c.Request, History: c.History}
			r[[2]string{c.Library(s.recorded.Library).Digest(), task.Query()}] = record.Trace.Offered
		}
		return err
	})
}

func (r ranks) Rank(_ context.Context, library *skills.Library, query string) ([]replay.Candidate, error) {
	if ranking, ok := r[[2]string{library.Digest(), query}]; ok {
		return ranking, nil
	}
	return nil, replay.ErrNotRecorded
}
