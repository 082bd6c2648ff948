package harness

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"skilleval/datasets/skills"
	"skilleval/replay"
)

// Execution says which skills really run. Mocked results win where a case has them.
type Execution struct {
	// Funcs implements skills in Go, by name.
	Funcs map[string]SkillFunc `json:"-"`
	// Dir is what relative paths in commands start from.
	Dir string `json:"-"`
}

// SkillFunc is a skill in Go. It returns a JSON value, or an error that the model is shown.
type SkillFunc func(ctx context.Context, args json.RawMessage) (any, error)

// executor is what runs a session's skills.
type executor struct {
	replay.Executor          // nil if nothing runs
	names           []string // the skills that it runs, sorted
	close           func() error
}

func (e *Execution) open(_ context.Context, _ *skills.Library) (executor, error) {
	if len(e.Funcs) == 0 {
		return executor{}, nil
	}
	return executor{Executor: funcs(e.Funcs), names: slices.Sorted(maps.Keys(e.Funcs))}, nil
}

type funcs map[string]SkillFunc

func (f funcs) Runs(skill string) bool { return f[skill] != nil }

func (f funcs) Execute(ctx context.Context, skill *skills.Skill, args json.RawMessage) (replay.Outcome, error) {
	value, err := f[skill.Name](ctx, args)
	if err != nil {
		return replay.Outcome{Error: err.Error()}, ctx.Err()
	}
	result, err := json.Marshal(value)
	return replay.Outcome{Result: result}, err
}
