package replay

import (
	"context"
	"errors"
	"strconv"

	"skilleval/datasets/source"
	"skilleval/replay/models"
)

// Recording holds the turns of an earlier run.
type Recording interface {
	// Turn returns the turn with that request digest and repeat number, preferring the case's own.
	Turn(caseID, digest string, repeat int) (Turn, bool)
}

// ErrNotRecorded is the error of a replay that meets a request which the recording lacks.
var ErrNotRecorded = errors.New("the recording has no answer to this request, so a skill, the case or a setting has changed; --reuse calls the model for such requests")

// Asker gets replies from a recording if it has them, and otherwise from a model.
type Asker struct {
	// Model is nil to replay only.
	Model models.Model
	// Identity stands for the model and its settings in a request's digest.
	Identity  string
	Recording Recording
}

// Ask answers a request. With an error, the turn has a Reply only if tokens were spent.
func (a *Asker) Ask(ctx context.Context, caseID string, repeat int, r models.Request) (Turn, error) {
	return a.ask(ctx, caseID, repeat, r, digest(a.Identity, source.Digest(r.System, string(r.Tools.JSON())), "", r))
}

func (a *Asker) ask(ctx context.Context, caseID string, repeat int, r models.Request, digest string) (Turn, error) {
	if a.Recording != nil {
		if turn, ok := a.Recording.Turn(caseID, digest, repeat); ok {
			turn.Reused = true
			return turn, nil
		}
	}
	if a.Model == nil {
		return Turn{}, ErrNotRecorded
	}
	reply, err := a.Model.Complete(ctx, r)
	if err != nil && reply.Usage == nil {
		return Turn{}, err
	}
	if err != nil {
		digest = "" // it was paid for, but must never be replayed as an answer
	}
	return Turn{Digest: digest, Reply: &reply}, err
}

// digest identifies a whole request. prefix stands for the tools and the shared part of the
// system text, which are hashed once a run; system is the rest of that text.
func digest(identity, prefix, system string, r models.Request) string {
	parts := []string{identity, prefix, system}
	for _, m := range r.Messages {
		parts = append(parts, string(m.Role), m.Content, strconv.Itoa(len(m.Calls)))
		for _, call := range m.Calls {
			parts = append(parts, call.Name, call.Args)
		}
	}
	return source.Digest(parts...)
}
