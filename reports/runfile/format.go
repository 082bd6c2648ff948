// Package runfile reads and writes the run file: one append-only JSON Lines file that is a run's
// journal, its recording and a baseline.
package runfile

import (
	"time"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/replay"
	"skilleval/scorers"
)

// Version is the format that this program writes. It reads every version up to it.
const Version = 1

// Header is the first line. It holds no key, endpoint or command, as a run file may come from
// anyone's pull request.
type Header struct {
	Version  int       `json:"skilleval"`
	Started  time.Time `json:"started"`
	Label    string    `json:"label,omitempty"`
	Settings Settings  `json:"settings"`
	// Repeats is how many trials every case gets. Trials numbered from Repeats on were chosen to
	// confirm a change, and stay out of the headline rates, which they would bias.
	Repeats   int              `json:"repeats"`
	Metrics   []scorers.Metric `json:"metrics"`
	CaseCount int              `json:"cases"`
	// Suite, in a shard, is a digest of the cases of all shards.
	Suite string `json:"suite,omitempty"`
	Shard *Shard `json:"shard,omitempty"`
	// Baseline identifies the run against which a gate chose its confirming trials.
	Baseline string `json:"baseline,omitempty"`
	// SystemFile is where the system prompt came from.
	SystemFile string `json:"system_file,omitempty"`
	// Notes says what was noticed while the run was set up.
	Notes []string `json:"notes,omitempty"`
}

// Shard is part Index of Count, counting from 1.
type Shard struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

// Settings is everything besides skills and cases that can change a score.
type Settings struct {
	Model       string   `json:"model"`
	ModelID     string   `json:"model_id,omitempty"` // what the server was asked for, if Model is a name from the config
	API         string   `json:"api,omitempty"`
	Mode        string   `json:"mode,omitempty"`
	Host        string   `json:"host,omitempty"`
	Agent       string   `json:"agent,omitempty"` // claude, codex, or a digest of a command
	System      string   `json:"system,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	MaxTokens   int      `json:"max_tokens,omitempty"`
	MaxTurns    int      `json:"max_turns,omitempty"`
	TopK        int      `json:"top_k,omitempty"`
	Retriever   string   `json:"retriever,omitempty"`
	Embeddings  string   `json:"embeddings,omitempty"`
	Only        string   `json:"only,omitempty"`
	// Extra is a digest of the further request fields, which may hold secrets.
	Extra string `json:"extra,omitempty"`
	Judge string `json:"judge,omitempty"`
	// JudgeIdentity is a digest of the judge's own settings.
	JudgeIdentity string `json:"judge_identity,omitempty"`
	// Executed names the skills that really ran.
	Executed []string `json:"executed,omitempty"`
}

// Lexical is the name of the built-in router.
const Lexical = "bm25"

// End closes a run. A resumed run has one for each time that it stopped.
type End struct {
	Finished time.Time `json:"finished"`
	// Stopped says why the run was cut short, or is "" if it was not.
	Stopped string `json:"stopped,omitempty"`
	// BlameSpent is the USD that blame then took out of the run's budget.
	BlameSpent float64 `json:"blame_spent,omitempty"`
}

// Record is one trial in full.
type Record struct {
	Case   string             `json:"case"`
	Repeat int                `json:"repeat"`
	Trace  replay.Trace       `json:"trace"`
	Scores map[string]float64 `json:"scores,omitempty"`
	Why    map[string]string  `json:"why,omitempty"` // by metric
	Took   string             `json:"took,omitempty"`
	// Error is why the trial is unscored.
	Error string `json:"error,omitempty"`
	// Spent and JudgeSpent are the USD that this run paid, or nil if that is unknown.
	Spent      *float64 `json:"spent,omitempty"`
	JudgeSpent *float64 `json:"judge_spent,omitempty"`
}

// SetScores fills in the record from its scores.
func (r *Record) SetScores(scores []scorers.Score) {
	r.Scores = make(map[string]float64, len(scores))
	for _, s := range scores {
		r.Scores[s.Metric] = s.Value
		if s.Why != "" {
			if r.Why == nil {
				r.Why = map[string]string{}
			}
			r.Why[s.Metric] = s.Why
		}
		if r.Took == "" {
			r.Took = s.Took
		}
	}
}

// line is any line after the header; its one set field tells which kind.
type line struct {
	Library *libraryLine `json:"library,omitempty"`
	Case    *caseLine    `json:"case,omitempty"`
	Trial   *Record      `json:"trial,omitempty"`
	End     *End         `json:"end,omitempty"`
}

// libraryLine holds the run's library, or with a Digest one that cases carry.
type libraryLine struct {
	Digest string          `json:"digest,omitempty"`
	Skills *skills.Library `json:"skills"`
}

type caseLine struct {
	datasets.Case
	Digest  string `json:"digest"`
	Library string `json:"library,omitempty"`
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
}
