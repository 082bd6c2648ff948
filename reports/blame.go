package reports

import (
	"skilleval/datasets/source"
	"skilleval/reports/stats"
)

// Cause says what blame found.
type Cause string

// The causes.
const (
	ByEdits      Cause = "edits"
	ByModel      Cause = "model" // the baseline's own library fails now
	Inconclusive Cause = "inconclusive"
	NothingBroke Cause = "nothing"
)

// Blame names what broke the cases.
type Blame struct {
	Cause Cause `json:"cause"`
	// Text is the conclusion in a sentence or two.
	Text     string    `json:"text"`
	Culprits []Culprit `json:"culprits"`
	Edits    int       `json:"edits"`  // how many there were
	Broken   []string  `json:"broken"` // the cases that were looked into
	// Model lists the cases that fail with every edit undone, and Unexplained the rest.
	Model       []string `json:"model"`
	Unexplained []string `json:"unexplained"`
	Calls       int      `json:"calls"`
	Usage       Usage    `json:"usage"`
}

// Culprit is an edit, narrowed to a sentence where that is possible.
type Culprit struct {
	Skill     string `json:"skill"` // "" for the system prompt
	Field     string `json:"field"`
	Parameter string `json:"parameter,omitempty"`
	// Text is the sentence that did the harm: the new one, or the old one if it was only removed.
	Text string `json:"text"`
	// Added and Removed are the two sides of the change; either may be "".
	Added   string   `json:"added,omitempty"`
	Removed string   `json:"removed,omitempty"`
	Cases   []string `json:"cases"`
	// Group is shared by culprits that do harm only together.
	Group int `json:"group"`
	// With and Without count fresh trials of those cases, with the edit made and undone.
	With    stats.Tally `json:"with"`
	Without stats.Tally `json:"without"`
	Owner   string      `json:"owner,omitempty"`
	source.Pos
}

// Comparison sets several arms side by side. The first is the baseline.
type Comparison struct {
	// Verdict is the worst of the arms'.
	Verdict Verdict `json:"verdict"`
	Arms    []Arm   `json:"arms"`
}

// Arm is one model or library in a comparison.
type Arm struct {
	Label   string   `json:"label"`
	Summary *Summary `json:"summary"`
	Diff    *Diff    `json:"diff,omitempty"` // against the first arm, which has none
}
