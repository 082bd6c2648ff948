// Package execute really runs skills: as commands, HTTP endpoints, tools of MCP servers or Go
// functions. Nothing starts before its first call, and no call is ever repeated.
package execute

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/replay/models"
)

const (
	// DefaultTimeout limits a call to a skill that has no timeout of its own.
	DefaultTimeout = 30 * time.Second
	// MaxOutput is the most that a skill may return, in bytes.
	MaxOutput = 1 << 20
)

// Target is what a skill is bound to.
type Target interface {
	// prepare does what must not count against the skill's timeout, and returns the call itself.
	prepare(context.Context) (call, error)
	// given returns the named values that the target gets, such as headers.
	given() []map[string]string
}

// call returns a skill's output. Its error is a failure if the skill ran and failed; any other
// means that the skill was not reached.
type call func(ctx context.Context, args json.RawMessage) (output, error)

type output struct {
	text  string
	typed bool // the text is known to be JSON
}

type failure string

func (f failure) Error() string { return string(f) }

var errTooLarge = failure(fmt.Sprintf("the output is larger than the limit of %d MB", MaxOutput>>20))

// Binding says how one skill runs.
type Binding struct {
	Target  Target
	Timeout time.Duration // 0 for the skill's own
}

// Bindings is the replay.Executor for a set of skills, by name.
type Bindings map[string]Binding

// Runs implements replay.Executor.
func (bs Bindings) Runs(skill string) bool { return bs[skill].Target != nil }

// Execute implements replay.Executor.
func (bs Bindings) Execute(ctx context.Context, skill *skills.Skill, args json.RawMessage) (replay.Outcome, error) {
	b := bs[skill.Name]
	out, err := b.run(ctx, cmp.Or(b.Timeout, time.Duration(max(skill.TimeoutMS, 0))*time.Millisecond, DefaultTimeout), args)
	switch failed, ran := errors.AsType[failure](err); {
	case ctx.Err() != nil:
		return replay.Outcome{}, ctx.Err()
	case ran:
		return replay.Outcome{Error: cmp.Or(redact(b.Target, string(failed)), "the skill failed")}, nil
	case err != nil:
		return replay.Outcome{}, models.Errorf(models.FaultOf(err), "%s could not be run: %s", skill.Name, redact(b.Target, err.Error()))
	}
	text := redact(b.Target, out.text)
	// What merely looks like JSON, such as 12345, stays text if the skill says that it returns text.
	prose := !out.typed && gjson.GetBytes(skill.Output, "type").Str == "string"
	if value, err := source.ParseJSON(text); err == nil && (!prose || value.Is(source.String)) {
		return replay.Outcome{Result: value.JSON()}, nil
	}
	return replay.Outcome{Result: source.Encode(text)}, nil
}

func (b Binding) run(ctx context.Context, timeout time.Duration, args json.RawMessage) (output, error) {
	call, err := b.Target.prepare(ctx)
	if err != nil {
		return output{}, err
	}
	limited, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	out, err := call(limited, args)
	if len(out.text) > MaxOutput {
		err = errTooLarge
	} else if err != nil && limited.Err() != nil {
		err = failure(fmt.Sprintf("timed out after %s", timeout))
	}
	return out, err
}

// redact keeps a target's credentials out of what it says, which goes to a model and the run file.
func redact(t Target, text string) string {
	said := []byte(strings.TrimSpace(text))
	for _, values := range t.given() {
		said = (&models.Endpoint{Headers: values}).Redact(said)
	}
	return strings.ToValidUTF8(string(said), "\uFFFD")
}

// Func is a skill in Go. It returns a JSON value, or an error that the model is shown.
type Func func(ctx context.Context, args json.RawMessage) (any, error)

func (f Func) prepare(context.Context) (call, error) { return f.call, nil }

func (Func) given() []map[string]string { return nil }

// call leaves a function that ignores its context to run on, since Go cannot end it.
func (f Func) call(ctx context.Context, args json.RawMessage) (output, error) {
	var result []byte
	done := make(chan error, 1)
	go func() {
		var err error = failure("the function did not return")
		defer func() {
			if p := recover(); p != nil {
				err = failure(fmt.Sprint("panic: ", p))
			}
			done <- err
		}()
		if value, failed := f(ctx, args); failed != nil {
			err = failure(failed.Error())
		} else {
			result, err = json.Marshal(value)
		}
	}()
	select {
	case err := <-done:
		return output{text: string(result), typed: true}, err
	case <-ctx.Done():
		return output{}, ctx.Err()
	}
}
