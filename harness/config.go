// Package harness drives many trials: it runs, resumes, gates, compares and blames. It is the Go
// API, and the skilleval command is a thin layer over it.
package harness

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/replay/models"
	"skilleval/reports"
	"skilleval/reports/runfile"
	"skilleval/scorers"
)

// Config says what to run. A field's tag is its key in skilleval.yaml and, with dashes, its flag.
// Zero values mean the defaults.
type Config struct {
	// Skills is a file, a folder or git:REF[:PATH]. Cases defaults to the eval files beside the skills.
	Skills string   `json:"skills"`
	Cases  []string `json:"cases"`
	Tag    []string `json:"tag"`
	ID     []string `json:"id"`
	Only   string   `json:"only"`  // offer this skill alone
	Shard  string   `json:"shard"` // I/N

	// Model is a model's name, a key of Models, or "bm25".
	Model       string                 `json:"model"`
	Models      map[string]ModelConfig `json:"models"`
	BaseURL     string                 `json:"base_url"`
	API         string                 `json:"api"`
	Temperature *float64               `json:"temperature"`
	MaxTokens   int                    `json:"max_tokens"`
	Judge       string                 `json:"judge"`
	Prices      models.Prices          `json:"prices"`
	PriceFile   string                 `json:"price_file"` // in LiteLLM's format

	Mode     string `json:"mode"`
	System   string `json:"system"` // a file that holds the system prompt
	MaxTurns int    `json:"max_turns"`
	Host     string `json:"host"`
	// Agent is claude, codex, or a program and its arguments.
	Agent      []string `json:"agent"`
	TopK       int      `json:"top_k"`
	Retriever  string   `json:"retriever"`  // bm25, embeddings or hybrid
	Embeddings string   `json:"embeddings"` // the embedding model
	Execution

	Repeats     int           `json:"repeats"`
	Concurrency int           `json:"concurrency"`
	Timeout     time.Duration `json:"timeout"`
	Retries     *int          `json:"retries"`
	Budget      float64       `json:"budget"` // USD

	// Out is the run file to write. If it is "", the run goes into RunsDir, or with none stays in memory.
	Out    string `json:"out"`
	Resume bool   `json:"resume"`
	Replay string `json:"replay"`
	Reuse  string `json:"reuse"`

	Min       map[string]float64 `json:"min"`
	Baseline  string             `json:"baseline"`
	Accept    bool               `json:"-"` // never a default: a gate that always accepts catches nothing twice
	Blame     bool               `json:"blame"`
	Quick     bool               `json:"quick"`
	Alpha     float64            `json:"alpha"`
	Tolerance *float64           `json:"tolerance"`

	// Format and Report are for the command, which renders results.
	Format string   `json:"format"`
	Report []string `json:"report"`

	// Library, Suite, SystemPrompt and Client stand in for Skills, Cases, System and the endpoint.
	Library      *skills.Library  `json:"-"`
	Suite        []*datasets.Case `json:"-"`
	SystemPrompt string           `json:"-"`
	Client       models.Model     `json:"-"`
	// Scorers add metrics to the built-in ones.
	Scorers []scorers.Scorer `json:"-"`
	RunsDir string           `json:"-"`
	// Progress, if set, is told of each finished trial, from one goroutine at a time.
	Progress func(phase string, done, total int) `json:"-"`
	// Warn, if set, is told what was passed over or looked odd in the input.
	Warn func(string) `json:"-"`

	// skillsHome is the library's path in the work tree, for a Skills that is only git:REF.
	skillsHome string
	// estimating means that nothing will be called, so no key is needed.
	estimating bool
}

// ModelConfig is a named model. Its fields win over the Config's own.
type ModelConfig struct {
	Model       string            `json:"model"` // what the server calls it, if not its key here
	BaseURL     string            `json:"base_url"`
	API         string            `json:"api"`
	APIVersion  string            `json:"api_version"` // Azure's
	KeyEnv      string            `json:"key_env"`     // the variable that holds the key
	Headers     map[string]string `json:"headers"`     // $NAME is read from the environment
	Temperature *float64          `json:"temperature"`
	MaxTokens   int               `json:"max_tokens"`
	Strict      bool              `json:"strict"`
	Extra       *source.Node      `json:"extra"` // further request fields
	Price       *models.Price     `json:"price"`
}

// The defaults.
const (
	DefaultConcurrency = 8
	DefaultTimeout     = 2 * time.Minute
	DefaultRetries     = 10
	// BaselineRepeats is how many trials a case has in an accepted baseline.
	BaselineRepeats = 3
	maxConcurrency  = 1024
)

// ErrNoVerdict marks the error of a run that was started but supports no verdict. Every other
// error from this package concerns the input, and comes before any token is spent.
var ErrNoVerdict = errors.New("no verdict")

func noVerdict(why string) error {
	if why == "" {
		return nil
	}
	return fmt.Errorf("%w: %s", ErrNoVerdict, why)
}

// Options returns the settings of the verdict.
func (c *Config) Options() reports.Options {
	return reports.Options{Alpha: c.Alpha, Tolerance: c.Tolerance}
}

func (c *Config) warn(notes ...string) {
	for _, note := range notes {
		if c.Warn != nil {
			c.Warn(note)
		}
	}
}

func (c *Config) shard() (*runfile.Shard, error) {
	if c.Shard == "" {
		return nil, nil
	}
	i, n, _ := strings.Cut(c.Shard, "/")
	index, _ := strconv.Atoi(i)
	count, _ := strconv.Atoi(n)
	if index < 1 || index > count {
		return nil, fmt.Errorf("--shard %s: give I/N with I from 1 to N, such as 2/4", c.Shard)
	}
	return &runfile.Shard{Index: index, Count: count}, nil
}

// Check reports every setting that is out of range or at odds with another.
func (c *Config) Check() error {
	var problems source.Problems
	need := func(ok bool, format string, args ...any) {
		if !ok {
			problems.Add(source.Pos{}, format, args...)
		}
	}
	oneOf := func(flag, value string, choices ...string) {
		need(value == "" || slices.Contains(choices, value), "unknown %s %q%s", flag, value, source.Choices(value, choices))
	}
	apis := []string{string(models.Chat), string(models.Responses), string(models.Anthropic)}
	oneOf("--api", c.API, apis...)
	for name, m := range c.Models {
		oneOf("api of model "+name, m.API, apis...)
	}
	oneOf("--mode", c.Mode, string(replay.Tools), string(replay.Catalog), string(replay.JSON))
	oneOf("--host", c.Host, "claude-code", "codex")
	oneOf("--retriever", c.Retriever, "bm25", "embeddings", "hybrid")
	need(c.Host == "" || cmp.Or(c.Mode, string(replay.Catalog)) == string(replay.Catalog), "--host shows a catalogue, so it cannot go with --mode %s", c.Mode)
	need(c.TopK > 0 || c.Retriever == "" && c.Embeddings == "", "--retriever and --embeddings need --top-k")
	need(c.Embeddings != "" || cmp.Or(c.Retriever, "bm25") == "bm25", "--retriever %s needs --embeddings MODEL", c.Retriever)
	need(c.Repeats >= 0 && c.Repeats <= runfile.MaxRepeats, "--repeats must be from 1 to %d", runfile.MaxRepeats)
	need(c.Concurrency >= 0 && c.Concurrency <= maxConcurrency, "--concurrency must be from 1 to %d", maxConcurrency)
	need(c.TopK >= 0 && c.MaxTokens >= 0 && c.MaxTurns >= 0 && c.Timeout >= 0 && c.Budget >= 0 && *cmp.Or(c.Retries, new(0)) >= 0 && *cmp.Or(c.Tolerance, new(0.0)) >= 0,
		"--top-k, --max-tokens, --max-turns, --timeout, --retries, --budget and --tolerance cannot be negative")
	need(c.Temperature == nil || *c.Temperature >= 0 && *c.Temperature <= 2, "--temperature must be from 0 to 2")
	need(c.Alpha >= 0 && c.Alpha <= 0.5, "--alpha must be above 0 and at most 0.5")
	need(*cmp.Or(c.Tolerance, new(0.0)) < 5, "--tolerance is a share: give 0.1 or 10%% for a tenth")
	need(c.Replay == "" || c.Reuse == "", "give --replay or --reuse, not both")
	_, err := c.shard()
	need(err == nil, "%v", err)
	return problems.Err()
}

// CheckMin reports a --min level that names no such metric, or could never be met.
func (c *Config) CheckMin(metrics []scorers.Metric) error {
	var problems source.Problems
	var names []string
	for _, m := range metrics {
		names = append(names, m.Name)
	}
	for name, level := range c.Min {
		switch i := slices.Index(names, name); {
		case i < 0:
			problems.Add(source.Pos{}, "--min: unknown metric %q%s", name, source.Choices(name, names))
		case metrics[i].Lower:
			problems.Add(source.Pos{}, "--min %s: less %s is better, so a minimum would check nothing", name, name)
		case metrics[i].Unit == scorers.Rate && (level < 0 || level > 1):
			problems.Add(source.Pos{}, "--min %s=%v: a rate is from 0 to 1; give 0.85 or 85%%", name, level)
		}
	}
	return problems.Err()
}

// adopt takes the settings that c leaves open from a run. It takes no address and no command.
func (c *Config) adopt(s runfile.Settings) {
	c.Model, c.API, c.Mode, c.Host = cmp.Or(c.Model, s.Model), cmp.Or(c.API, s.API), cmp.Or(c.Mode, s.Mode), cmp.Or(c.Host, s.Host)
	c.Temperature, c.MaxTokens, c.MaxTurns = cmp.Or(c.Temperature, s.Temperature), cmp.Or(c.MaxTokens, s.MaxTokens), cmp.Or(c.MaxTurns, s.MaxTurns)
	c.TopK, c.Retriever, c.Embeddings = cmp.Or(c.TopK, s.TopK), cmp.Or(c.Retriever, s.Retriever), cmp.Or(c.Embeddings, s.Embeddings)
	c.Only, c.Judge = cmp.Or(c.Only, s.Only), cmp.Or(c.Judge, s.Judge)
	if c.System == "" {
		c.SystemPrompt = cmp.Or(c.SystemPrompt, s.System)
	}
}
