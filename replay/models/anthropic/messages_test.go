package anthropic

import (
	"encoding/json"
	"sync"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets/chat"
	"skilleval/internal/scripted"
	"skilleval/replay/models"
)

const hello = `{"content":[{"type":"text","text":"Hi"}],"stop_reason":"end_turn","usage":{"input_tokens":5,"cache_creation_input_tokens":2000,"output_tokens":1}}`

func serve(t *testing.T, answer func(scripted.Request) scripted.Reply) (*scripted.Server, *Messages) {
	server := scripted.Start(answer)
	t.Cleanup(server.Close)
	return server, New(models.Endpoint{Model: "m", BaseURL: server.URL})
}

func TestRequestsGoAloneUntilOneIsAnswered(t *testing.T) {
	const callers = 8
	var inFlight, crowded, failed atomic.Int32
	var rest, all sync.WaitGroup
	rest.Add(callers - 2)
	server, model := serve(t, func(r scripted.Request) scripted.Reply {
		if inFlight.Add(1) > 1 && r.Number <= 2 {
			crowded.Add(1)
		}
		defer inFlight.Add(-1)
		if r.Number == 0 {
			return scripted.Reply{Status: 529}
		} else if r.Number > 1 { // these are answered only once they are all here
			rest.Done()
			rest.Wait()
		}
		return scripted.Reply{Body: hello}
	})
	for range callers {
		all.Go(func() {
			if _, err := model.Complete(t.Context(), models.Request{}); err != nil {
				failed.Add(1)
			}
		})
	}
	all.Wait()
	g := NewWithT(t)
	g.Expect(server.Requests()).To(HaveLen(callers), "the SDK must not retry")
	g.Expect([]int32{crowded.Load(), failed.Load()}).To(Equal([]int32{0, 1}))
}

func TestParallelResultsShareAMessage(t *testing.T) {
	t.Setenv("ANTHROPIC_AUTH_TOKEN", "not-asked-for")
	g := NewWithT(t)
	server, model := serve(t, func(scripted.Request) scripted.Reply { return scripted.Reply{Body: hello} })
	reply, err := model.Complete(t.Context(), models.Request{Messages: []chat.Message{
		{Role: chat.Assistant, Content: " ", Calls: []chat.Call{{ID: "a", Name: "f", Args: "[]"}, {ID: "b", Name: "f"}}},
		{Role: chat.Tool, CallID: "a", Content: "1"}, {Role: chat.Tool, CallID: "b", Content: "2"}, {Role: chat.User, Content: "And?"},
	}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(reply.Usage).To(Equal(&chat.Usage{Input: 2005, CacheWrite: 2000, Output: 1}))
	sent := server.Requests()[0]
	g.Expect(sent.Get("messages.#.content.#.type").Raw).To(MatchJSON(`[["tool_use","tool_use"],["tool_result","tool_result","text"]]`))
	g.Expect(sent.Get("messages.0.content.#.input").Raw).To(MatchJSON(`[{},{}]`))
	g.Expect(sent.Header).To(And(HaveKeyWithValue("Anthropic-Version", []string{"2023-06-01"}), Not(HaveKey("Authorization"))))
}

func TestArgumentsThatWereCutOffAreNotWhole(t *testing.T) {
	g := NewWithT(t)
	_, model := serve(t, func(scripted.Request) scripted.Reply {
		return scripted.Reply{Body: `{"content":[{"type":"tool_use","name":"f","input":{}},{"type":"tool_use","name":"f","input":{}}],"stop_reason":"max_tokens"}`}
	})
	reply, err := model.Complete(t.Context(), models.Request{})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect([]bool{reply.Truncated, json.Valid([]byte(reply.Calls[0].Args)), json.Valid([]byte(reply.Calls[1].Args))}).To(Equal([]bool{true, true, false}))
}
