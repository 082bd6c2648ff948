package execute

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"skilleval/datasets/skills"
	"skilleval/internal/mcpshop"
	"skilleval/internal/scripted"
	"skilleval/replay"
	"skilleval/replay/models"
)

func run(t *testing.T, target Target, skill skills.Skill, args string) (replay.Outcome, error) {
	return Bindings{skill.Name: {Target: target}}.Execute(t.Context(), &skill, json.RawMessage(args))
}

func returns(result string) replay.Outcome { return replay.Outcome{Result: json.RawMessage(result)} }

func TestFuncs(t *testing.T) {
	for want, f := range map[string]Func{
		"no such order":         func(context.Context, json.RawMessage) (any, error) { return nil, errors.New("no such order") },
		"the skill failed":      func(context.Context, json.RawMessage) (any, error) { return nil, errors.New("") },
		"panic: oops":           func(context.Context, json.RawMessage) (any, error) { panic("oops") },
		"timed out after 250ms": func(context.Context, json.RawMessage) (any, error) { time.Sleep(time.Hour); return 1, nil },
		string(errTooLarge):     func(context.Context, json.RawMessage) (any, error) { return strings.Repeat("x", MaxOutput), nil },
	} {
		synctest.Test(t, func(t *testing.T) {
			NewWithT(t).Expect(run(t, f, skills.Skill{TimeoutMS: 250}, "{}")).To(Equal(replay.Outcome{Error: want}))
			time.Sleep(time.Hour) // on synctest's clock, for the function that was left running
		})
	}
}

func TestCommands(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip("needs sh")
	}
	for script, c := range map[string]struct {
		skill skills.Skill
		want  replay.Outcome
	}{
		"cat":               {want: returns(`{"id":9007199254740993}`)},
		"true":              {want: returns(`""`)},
		`printf 'a\377'`:    {want: returns("\"a\uFFFD\"")},
		"echo 12345":        {skills.Skill{Output: []byte(`{"type":"string"}`)}, returns(`"12345"`)},
		"yes":               {want: replay.Outcome{Error: string(errTooLarge)}},
		"exit 4":            {want: replay.Outcome{Error: "exit status 4"}},
		"sleep 3600 & wait": {skills.Skill{TimeoutMS: 1}, replay.Outcome{Error: "timed out after 1ms"}},
	} {
		command, err := NewCommand([]string{"sh", "-c", script}, "", nil)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(run(t, command, c.skill, `{"id": 9007199254740993}`)).To(Equal(c.want), script)
	}
}

func TestHTTP(t *testing.T) {
	g := NewWithT(t)
	server := scripted.Start(func(r scripted.Request) scripted.Reply {
		return scripted.Reply{Status: int(r.Get("status").Int()), Body: `{"saw":"` + r.Header.Get("Authorization") + `"}`}
	})
	endpoint := &HTTP{URL: server.URL + "/?key=in-the-address", Headers: map[string]string{"Authorization": "Bearer token-of-the-shop"}}
	const body = `{"saw":"Bearer [redacted]"}`
	g.Expect(run(t, endpoint, skills.Skill{}, `{"status":201}`)).To(Equal(returns(body)))
	g.Expect(run(t, endpoint, skills.Skill{}, `{"status":503}`)).To(Equal(replay.Outcome{Error: "HTTP 503: " + body}))
	_, err := run(t, endpoint, skills.Skill{}, `{"status":401}`)
	g.Expect(models.FaultOf(err)).To(Equal(models.Fatal))
	g.Expect(server.Requests()).To(HaveLen(3), "no call is repeated")

	server.Close()
	_, err = run(t, endpoint, skills.Skill{}, `{}`)
	g.Expect(err).To(MatchError(And(ContainSubstring("no reply from"), Not(ContainSubstring("in-the-address")))))
}

func TestMCPOverHTTP(t *testing.T) {
	for _, stateless := range []bool{false, true} {
		g := NewWithT(t)
		var calls, unversioned atomic.Int32
		var down atomic.Bool
		shop := mcpshop.New(func(string) { calls.Add(1) })
		handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return shop }, &mcp.StreamableHTTPOptions{Stateless: stateless, PropagateRequestCancellation: true})
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Header.Get("Mcp-Session-Id") != "" && r.Header.Get("Mcp-Protocol-Version") == "" {
				unversioned.Add(1)
			}
			if down.Load() || r.Header.Get("X-Team") != "支付" {
				w.WriteHeader(http.StatusServiceUnavailable)
				return
			}
			handler.ServeHTTP(w, r)
		}))
		server := &Server{Name: "shop", HTTP: &HTTP{URL: web.URL, Headers: map[string]string{"X-Team": "支付"}}}
		tool := func(name, order string, named bool) (replay.Outcome, error) {
			return run(t, Tool{server, name, named}, skills.Skill{Name: name}, `{"order_no":"`+order+`"}`)
		}

		library, err := server.Library(t.Context())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(library.Names()).To(Equal([]string{"issue_refund", "orders.status", "verify_owner"}))
		g.Expect(tool("orders.status", "A1", false)).To(Equal(returns(`{"status":"已发货"}`)))
		g.Expect(tool("issue_refund", "D99745048", true)).To(Equal(replay.Outcome{Error: "the bank timed out; nothing was paid"}))
		g.Expect(tool("issue_refund", "A1", true)).To(Equal(returns(`{"refund_id":"R2041","ledger":9007199254740993}`)))
		g.Expect(tool("issue_refund", "A1", false)).Error().To(MatchError(ContainSubstring("does not mark it read-only")))
		g.Expect(tool("issue_refnd", "A1", true)).Error().To(MatchError(ContainSubstring(`did you mean "issue_refund"`)))
		down.Store(true)
		g.Expect(tool("issue_refund", "A1", true)).Error().To(MatchError(ContainSubstring("did not answer")))
		down.Store(false)
		g.Expect([]int32{calls.Load(), unversioned.Load()}).To(Equal([]int32{3, 0}))

		g.Expect(run(t, Tool{server, "orders.status", false}, skills.Skill{TimeoutMS: 20}, `{"order_no":"slow"}`)).To(Equal(replay.Outcome{Error: "timed out after 20ms"}))
		g.Expect(tool("verify_owner", "A1", false)).To(Equal(returns(`{"ok":true}`)))
		server.Close()
		web.Close()
	}
}

func FuzzToolOutput(f *testing.F) {
	f.Add(`{"content":[{"type":"text","text":"a"},{"type":"image","mimeType":"image/png"},{"type":"resource","resource":{"text":"b"}}]}`)
	f.Add(`{"isError":true}`)
	f.Add(`{"structuredContent":{"a":1,"a":2}}`)
	f.Fuzz(func(t *testing.T, result string) {
		outcome, err := run(t, call(func(context.Context, json.RawMessage) (output, error) { return toolOutput(gjson.Parse(result)) }), skills.Skill{}, "{}")
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(json.Valid(outcome.Result)).To(Equal(outcome.Error == ""))
	})
}

func (c call) prepare(context.Context) (call, error) { return c, nil }
func (call) given() []map[string]string              { return nil }
