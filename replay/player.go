package replay

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/replay/models"
)

// DefaultMaxTurns is how many model calls a trial may take unless told otherwise.
const DefaultMaxTurns = 8

// loopLimit is how often one call may get the same result before the trial is stopped.
const loopLimit = 3

// Player is the Agent that drives a model through its API.
type Player struct {
	Asker
	Mode     Mode
	System   string
	MaxTurns int
	List     Lister   // nil for a plain list
	Executor Executor // nil for mocks alone
	// Retriever, if set, picks the TopK skills to offer for each task.
	Retriever Retriever
	TopK      int

	stages sync.Map // func() *stage by *skills.Library
}

// WithSystem returns a Player like p, with another system prompt.
func (p *Player) WithSystem(system string) Agent {
	return &Player{
		Asker: p.Asker, Mode: p.Mode, System: system, MaxTurns: p.MaxTurns, List: p.List,
		Executor: p.Executor, Retriever: p.Retriever, TopK: p.TopK,
	}
}

// stage returns what the model is shown for a task, and notes retrieval's part in the trace.
func (p *Player) stage(ctx context.Context, task *Task, trace *Trace) (*stage, error) {
	entry, ok := p.stages.Load(task.Library)
	if library := task.Library; !ok {
		entry, _ = p.stages.LoadOrStore(library, sync.OnceValue(func() *stage {
			return p.newStage(library, wireNames(library), library.Enabled())
		}))
	}
	whole := entry.(func() *stage)()
	if p.Retriever == nil {
		return whole, nil
	}
	if err := trace.Retrieve(ctx, p.Retriever, p.TopK, task); err != nil {
		return nil, err
	}
	offered := make([]*skills.Skill, len(trace.Offered))
	for i, c := range trace.Offered {
		offered[i] = task.Library.Get(c.Skill)
	}
	return p.newStage(task.Library, whole.wire, offered), nil
}

// Opening returns a task's first request and its digest, without calling the model.
func (p *Player) Opening(ctx context.Context, task Task) (models.Request, string, error) {
	s, err := p.stage(ctx, &task, &Trace{})
	if err != nil {
		return models.Request{}, "", err
	}
	r := s.open(&task)
	return r, digest(p.Identity, s.digest, r.System[len(s.system):], r), nil
}

// Play implements Agent.
func (p *Player) Play(ctx context.Context, task Task) (Trace, error) {
	var trace Trace
	s, err := p.stage(ctx, &task, &trace)
	if err != nil {
		return trace, err
	}
	request := s.open(&task)
	world := NewWorld(&task, p.Executor)
	for n := 1; trace.Ending == ""; n++ {
		turn, err := p.ask(ctx, task.ID, task.Repeat, request, digest(p.Identity, s.digest, request.System[len(s.system):], request))
		if turn.Reply != nil {
			trace.Turns = append(trace.Turns, turn)
		}
		if err != nil {
			return trace, err
		}
		reply, recorded := turn.Reply, turn.Calls
		calls, answer, malformed := s.read(reply)
		trace.Turns[n-1].Calls = calls
		switch {
		case len(calls) == 0 && reply.Truncated && (answer == "" || malformed || strings.HasPrefix(answer, "<think>")):
			return trace, models.Errorf(models.Rejected, "the reply hit the output limit before the model chose anything; raise --max-tokens")
		case malformed:
			trace.Ending, trace.Answer = Malformed, answer
		case len(calls) == 0 && reply.Truncated:
			trace.Ending, trace.Answer = Truncated, answer
		case len(calls) == 0:
			trace.Ending, trace.Answer = Answered, answer
		case !task.Finish && task.Settles(calls):
			trace.Ending = Chose
		default:
			if err := s.answerCalls(ctx, world, &request, reply, calls, recorded); err != nil {
				return trace, err
			}
			if world.Looping() {
				trace.Ending = Looping
			} else if n >= cmp.Or(task.MaxTurns, p.MaxTurns, DefaultMaxTurns) {
				trace.Ending = TurnLimit
			}
		}
		if trace.Ending != "" {
			reply.Echo = nil // it can be large, and no turn follows to need it
		}
	}
	return trace, nil
}

// Settles reports whether the calls amount to a choice.
func (t *Task) Settles(calls []Call) bool {
	return slices.ContainsFunc(calls, func(c Call) bool { return !slices.Contains(t.Preludes, c.Skill) })
}

// answerCalls runs the calls and adds them, with their results, to the conversation.
func (s *stage) answerCalls(ctx context.Context, world *World, r *models.Request, reply *models.Reply, calls, recorded []Call) error {
	message := chat.Message{Role: chat.Assistant, Content: reply.Text, Calls: slices.Clone(reply.Calls), Echo: reply.Echo}
	for i := range message.Calls {
		c := &message.Calls[i]
		if c.ID == "" {
			c.ID = fmt.Sprintf("call%03d%02d", len(r.Messages), i)
		}
		// Servers refuse a history that holds what they could not have accepted.
		c.Name = wireName(cmp.Or(c.Name, "unnamed"), func(string) bool { return false })
		if _, err := (&Call{Args: c.Args}).Arguments(); err != nil {
			c.Args = "{}"
		}
	}
	r.Messages = append(r.Messages, message)
	for i := range calls {
		var earlier *Call
		if i < len(recorded) {
			earlier = &recorded[i]
		}
		content, err := world.Answer(ctx, &calls[i], earlier)
		if err != nil {
			return err
		}
		result := chat.Message{Role: chat.Tool, Content: content, Failed: calls[i].Failed()}
		if i < len(message.Calls) {
			result.CallID = message.Calls[i].ID
		} else if result = s.result(result); i > 0 {
			// Chat templates want user and assistant to alternate.
			r.Messages[len(r.Messages)-1].Content += "\n" + result.Content
			continue
		}
		r.Messages = append(r.Messages, result)
	}
	return nil
}
