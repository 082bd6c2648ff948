package reports

// Plan is an estimate of what a command would spend.
type Plan struct {
	Trials int `json:"trials"`
	// Reused counts the trials that a recording would answer.
	Reused int `json:"reused"`
	// Further is a guess at the trials that would depend on results, such as confirming ones.
	Further int     `json:"further"`
	Calls   float64 `json:"calls"`
	Input   float64 `json:"input"`
	Output  float64 `json:"output"`
	// Cost is in USD with nothing cached, or nil if a model has no price.
	Cost *float64 `json:"cost"`
	Note string   `json:"note,omitempty"`
}
