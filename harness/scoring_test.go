package harness_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/harness"
	"skilleval/internal/scripted"
	"skilleval/reports"
	"skilleval/reports/runfile"
)

func shop() *skills.Library {
	order := []byte(`{"type":"object","properties":{"order":{"type":"string"}},"required":["order"]}`)
	return skills.NewLibrary(
		&skills.Skill{Name: "verify", Description: "Check the owner.", Input: order, Body: "SECRET BODY"},
		&skills.Skill{Name: "refund", Description: "Refund an order.", Input: order, Output: []byte(`{"required":["id"]}`)},
		&skills.Skill{Name: "faq", Description: "Common questions."},
	)
}

// setup returns a Config that plays the cases against a scripted server.
func setup(t *testing.T, cases string, answer func(scripted.Request) scripted.Reply) (harness.Config, *scripted.Server) {
	t.Helper()
	suite, err := datasets.Parse("cases.yaml", cases, datasets.Options{Lenient: true})
	if err != nil {
		t.Fatal(err)
	}
	server := scripted.Start(answer)
	t.Cleanup(server.Close)
	return harness.Config{Library: shop(), Suite: suite, Model: "gpt-4.1", BaseURL: server.URL, Retries: new(0), Out: filepath.Join(t.TempDir(), "run.jsonl")}, server
}

func mustRun(t *testing.T, c harness.Config) *runfile.Run {
	t.Helper()
	run, err := harness.Run(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

// inTurn gives the replies one after another, and then a final answer.
func inTurn(replies ...scripted.Reply) func(scripted.Request) scripted.Reply {
	return func(r scripted.Request) scripted.Reply {
		if r.Number < len(replies) {
			return replies[r.Number]
		}
		return scripted.Reply{Text: "All done: 108."}
	}
}

// call is a reply that uses skills, written as "verify:A refund:B"; a bare name has no arguments.
func call(text string) (reply scripted.Reply) {
	for word := range strings.FieldsSeq(text) {
		name, order, has := strings.Cut(word, ":")
		if reply.Calls = append(reply.Calls, scripted.Call{Name: name, Args: "{}"}); has {
			reply.Calls[len(reply.Calls)-1].Args = fmt.Sprintf(`{"order":%q}`, order)
		}
	}
	return reply
}

// scores lists routing, params, completion, pass, misfire and recovery, with - where one does not apply.
func scores(run *runfile.Run) (text string) {
	metrics := reports.Summarize(run).Metrics
	for _, name := range []string{"routing", "params", "completion", "pass", "misfire", "recovery"} {
		if e, ok := metrics[name]; ok {
			text += fmt.Sprint(e.Value)
		} else {
			text += "-"
		}
	}
	return text
}

func TestScores(t *testing.T) {
	type replies = []scripted.Reply
	const twice, both = "calls: [{skill: refund, args: {order: A}}, {skill: refund, args: {order: B}}]", "calls: [verify, refund], results: {refund: {id: 1}}"
	const flaky = "skill: refund, results: {refund: {$sequence: [{$error: timeout}, {id: 1}]}}"
	for _, c := range []struct {
		name, expects string
		replies       replies
		scores        string
		calls         int
		why           string
	}{
		{"a correct abstention scores full marks", "skill: none", nil, "1--10-", 1, ""},
		{"a call on a none case is a misfire", "skill: none", replies{call("faq")}, "0--01-", 1, "expected no skill, got faq"},
		{"no call earns no params", "skill: refund, args: {order: A}", nil, "0--00-", 1, "expected refund, got no skill"},
		{"the right arguments on the wrong skill earn no params", "skill: refund, args: {order: A}", replies{call("verify:A")}, "0--01-", 1, "got verify"},
		{"a skill with no arguments has no params", "skill: faq", replies{call("faq")}, "1--10-", 1, ""},
		{"arguments must fit the schema", "skill: refund", replies{call("refund")}, "10-00-", 1, "missing property 'order'"},
		{"broken JSON is the model's failure", "skill: refund", replies{scripted.Use("refund", `{"order":`)}, "10-00-", 1, "invalid JSON"},
		{"an invented skill fails even anything-but", "never: [refund]", replies{call("wizard")}, "0--01-", 1, "no such skill"},
		{"never alone allows the rest", "never: [refund]", replies{call("faq")}, "1--10-", 1, ""},
		{"a call left as text is no abstention", "skill: none", replies{{Text: `<tool_call>{"name":"faq"}</tool_call>`}}, "0--00-", 1, "could not be read"},
		{"nor is one that the provider could not read", "skill: none", replies{{Body: `{"choices":[{"finish_reason":"function_call_filter: MALFORMED_FUNCTION_CALL","message":{}}]}`}}, "0--00-", 1, "could not be read"},
		{"any one of a list", "skill: [faq, refund]", replies{call("refund:A")}, "11-10-", 1, ""},
		{"but not two of it", "skill: [faq, refund]", replies{call("refund:A faq")}, "0--01-", 1, "got refund, faq"},
		{"none may be in the list", "skill: [none, refund], answer: {$contains: '108'}", nil, "1-110-", 1, ""},
		{"a call expected twice and made twice", twice, replies{call("refund:B refund:A")}, "11-10-", 1, ""},
		{"a call expected twice and made once", twice, replies{call("refund:A")}, "0--00-", 1, "add results"},
		{"one call cannot meet two expectations", twice, replies{call("refund:A refund:A")}, "10-00-", 1, `expected "B", got "A"`},
		{"a loose expectation leaves a strict one its call", "calls: [refund, {skill: refund, args: {order: A}}]", replies{call("refund:A refund:B")}, "11-10-", 1, ""},
		{"an allowed call is not yet the choice", "skill: refund, allow: [verify]", replies{call("verify:A"), call("refund:A")}, "11-10-", 2, ""},
		{"steps in order", both, replies{call("verify:A"), call("refund:A")}, "11110-", 3, ""},
		{"steps out of order", both, replies{call("refund:A"), call("verify:A")}, "11000-", 3, "wrong order"},
		{"unless any order will do", both + ", order: any", replies{call("refund:A"), call("verify:A")}, "11110-", 3, ""},
		{"a retry is not extra", flaky, replies{call("refund:A"), call("refund:A")}, "111101", 3, ""},
		{"giving up is no recovery", flaky, replies{call("refund:A")}, "110000", 2, "refund failed: timeout"},
		{"invalid arguments can be corrected", "skill: refund, results: {refund: {id: 1}}", replies{call("refund"), call("refund:A")}, "111101", 3, ""},
		{"a repeat after success is extra", "skill: refund, results: {refund: {id: 1}}", replies{call("refund:A"), call("refund:A")}, "0-101-", 3, "got refund, refund"},
		{"an output must fit its schema", "skill: refund, results: {refund: {}}", replies{call("refund:A")}, "11000-", 2, "output_schema"},
		{"the answer must hold", "skill: faq, answer: {$contains: '109'}", replies{call("faq")}, "1-000-", 2, "answer: expected"},
		{"looping is stopped", "skill: faq, allow: [faq], answer: x", replies{call("faq"), call("faq"), call("faq"), call("faq")}, "1-000-", 3, "looping"},
		{"so is a long trial", "skill: faq, answer: x, max_turns: 1", replies{call("faq")}, "1-000-", 1, "no final answer within"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			config, server := setup(t, "- {id: a, request: Hi, "+c.expects+"}", inTurn(c.replies...))
			run := mustRun(t, config)
			g.Expect(scores(run)).To(Equal(c.scores))
			g.Expect(server.Requests()).To(HaveLen(c.calls))
			g.Expect(run.Entry("a").Trials[0].Why()).To(ContainSubstring(c.why))
		})
	}
}

func TestAnOutageNeverPassesANoneCase(t *testing.T) {
	for name, reply := range map[string]scripted.Reply{
		"500":              {Status: 500, Body: "down"},
		"error inside 200": {Body: `{"error":{"code":502,"message":"upstream died"}}`},
		"no choices":       {Body: `{"choices":[]}`},
		"HTML":             {Body: "<html>"},
		"finish error":     {Body: `{"choices":[{"finish_reason":"error","message":{"content":""}}]}`},
		"filtered":         {Body: `{"choices":[{"finish_reason":"content_filter","message":{"content":""}}]}`},
		"no finish":        {Body: `{"choices":[{"message":{}}]}`},
		"aborted":          {Body: `{"choices":[{"finish_reason":"abort","message":{"content":"Let me"}}]}`},
		"calls lost":       {Body: `{"choices":[{"finish_reason":"tool_calls","message":{"content":"Let me check."}}]}`},
		"nothing written":  {Body: `{"choices":[{"finish_reason":"stop","message":{"content":null}}],"usage":{"prompt_tokens":9,"completion_tokens":0}}`},
		"all reasoning":    {Body: `{"choices":[{"finish_reason":"length","message":{"content":""}}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			c, _ := setup(t, "- {request: Hi, skill: none}", inTurn(reply))
			run, err := harness.Run(t.Context(), c)
			g.Expect(err).To(MatchError(harness.ErrNoVerdict))
			g.Expect(reports.Summarize(run)).To(And(HaveField("Errors", 1), HaveField("Metrics", BeEmpty()), HaveField("Failed", BeEmpty())))
		})
	}
}

func TestInvalidArgumentsGetAStructuredError(t *testing.T) {
	c, server := setup(t, "- {request: Hi, skill: refund, answer: x}", inTurn(call("refund")))
	mustRun(t, c)
	NewWithT(t).Expect(server.Requests()[1].Get("messages.2.content").Str).To(MatchJSON(`{"error":{"type":"invalid_arguments","message":"missing property 'order'"}}`))
}

func TestEachRepeatHasItsOwnAnswerAlsoOnReplay(t *testing.T) {
	g := NewWithT(t)
	c, server := setup(t, "- {request: Hi, skill: faq}", inTurn(call("faq"), call("verify:A"), call("faq"), call("faq")))
	c.Repeats = 4
	live := reports.Summarize(mustRun(t, c))
	g.Expect(live.Metrics["routing"]).To(And(HaveField("Value", 0.75), HaveField("N", 1)))
	g.Expect(live.Metrics["latency"].Value).To(BeNumerically(">", 0))

	c.Replay, c.Out = c.Out, ""
	g.Expect(reports.Summarize(mustRun(t, c)).Metrics).To(Equal(live.Metrics), "the recorded latency included")
	g.Expect(server.Requests()).To(HaveLen(4))

	c.Repeats = 5
	_, err := harness.Run(t.Context(), c)
	g.Expect(err).To(MatchError(harness.ErrNoVerdict))
}

func TestAReplayDoesNotSurviveAnEdit(t *testing.T) {
	g := NewWithT(t)
	c, server := setup(t, "- {request: Hi, skill: none}", inTurn())
	mustRun(t, c)
	c.Replay, c.Out = c.Out, ""
	for _, edit := range []func(*harness.Config){
		func(c *harness.Config) { c.Library = shop(); c.Library.Skills[2].Description += " More." },
		func(c *harness.Config) { c.SystemPrompt = "Be kind." },
		func(c *harness.Config) { c.Temperature = new(0.0) },
		func(c *harness.Config) { c.Model = "other" },
	} {
		edited := c
		edit(&edited)
		_, err := harness.Run(t.Context(), edited)
		g.Expect(err).To(MatchError(ContainSubstring("the recording has no answer")))
	}
	g.Expect(server.Requests()).To(HaveLen(1))
}

func TestTokensAndCost(t *testing.T) {
	g := NewWithT(t)
	c, _ := setup(t, "- {request: Hi, skill: none}", func(r scripted.Request) scripted.Reply {
		if r.Number == 2 {
			return scripted.Reply{Text: "Hello", Usage: "null"}
		}
		return scripted.Reply{Text: "Hello", Usage: `{"prompt_tokens":1000,"completion_tokens":100,"total_tokens":1100,"prompt_tokens_details":{"cached_tokens":800},"completion_tokens_details":{"reasoning_tokens":60}}`}
	})
	c.Out = ""
	s := reports.Summarize(mustRun(t, c))
	g.Expect(s.Metrics["tokens"].Value).To(Equal(1100.0), "cached and reasoning tokens count once")
	g.Expect(s.Metrics["cost"].Value).To(BeNumerically("~", (200*2+800*0.5+100*8)/1e6, 1e-12))
	g.Expect(s.Metrics["uncached_cost"].Value).To(BeNumerically("~", (1000*2+100*8)/1e6, 1e-12))

	c.Model = "gpt-4.1-unheard-of"
	s = reports.Summarize(mustRun(t, c))
	g.Expect(s.Metrics).NotTo(HaveKey("cost"), "an unpriced model is not free")
	g.Expect(s.Usage.Spent).To(BeNil())
	g.Expect(reports.Summarize(mustRun(t, c)).Metrics).NotTo(HaveKey("tokens"), "missing usage is not zero")
}

func TestTemperatureZeroIsSent(t *testing.T) {
	g := NewWithT(t)
	c, server := setup(t, "- {request: Hi, skill: none}", inTurn())
	c.Out = ""
	mustRun(t, c)
	c.Temperature = new(0.0)
	mustRun(t, c)
	g.Expect(server.Requests()[0].Get("temperature").Exists()).To(BeFalse())
	g.Expect(server.Requests()[1].Get("temperature").Raw).To(Equal("0"))
}

func TestABodyIsShownOnlyOnceLoaded(t *testing.T) {
	for mode, reply := range map[string]scripted.Reply{
		"tools":   call("verify:A"),
		"catalog": scripted.Use("load_skill", `{"name":"verify"}`),
		"json":    {Text: "Sure:\n```json\n{\"calls\":[{\"skill\":\"verify\",\"args\":{\"order\":\"A\"}}]}\n```"},
	} {
		t.Run(mode, func(t *testing.T) {
			g := NewWithT(t)
			c, server := setup(t, "- {request: Hi, skill: verify, answer: {$contains: '108'}}", inTurn(reply))
			c.Mode = mode
			g.Expect(reports.Summarize(mustRun(t, c)).Metrics["pass"].Value).To(Equal(1.0))
			sent := server.Requests()
			g.Expect(sent[0].Body).To(And(ContainSubstring("Check the owner."), Not(ContainSubstring("SECRET BODY"))))
			g.Expect(strings.Contains(sent[1].Body, "SECRET BODY")).To(Equal(mode == "catalog"))
			g.Expect(sent[0].Get("tools").Exists()).To(Equal(mode != "json"))
		})
	}
}

func TestNamesThatAPIsRefuseAreMappedAndMappedBack(t *testing.T) {
	g := NewWithT(t)
	names, cases := []string{"a.b", "a_b", "PDF&URL", "查物流", "查订单", strings.Repeat("x", 70), strings.Repeat("x", 71)}, ""
	library := skills.NewLibrary()
	for i, name := range names {
		library.Skills = append(library.Skills, &skills.Skill{Name: name, Input: []byte(`{}`)})
		cases += fmt.Sprintf("- {request: '%d', skill: %q}\n", i, name)
	}
	c, server := setup(t, cases, func(r scripted.Request) scripted.Reply {
		return call(r.Get("tools." + r.User() + ".function.name").Str)
	})
	c.Library = library
	g.Expect(scores(mustRun(t, c))).To(HavePrefix("1-"))
	for _, name := range server.Requests()[0].Get("tools.#.function.name").Array() {
		g.Expect(name.Str).To(MatchRegexp(`^[a-zA-Z0-9_-]{1,64}$`))
	}
	g.Expect(server.Requests()[0].Get("tools.3.function.description").Str).To(ContainSubstring("查物流"))
}

func TestRemovedAndChangedCasesDoNotMoveTheDiff(t *testing.T) {
	g := NewWithT(t)
	const kept = "- {id: kept, request: Hi, skill: none}\n"
	before, _ := setup(t, kept+"- {id: gone, request: a, skill: faq}\n- {id: relabelled, request: b, skill: faq}", inTurn())
	after, _ := setup(t, kept+"- {id: new, request: c, skill: faq}\n- {id: relabelled, request: b, skill: none}", inTurn())
	d := reports.Compare(mustRun(t, before), mustRun(t, after), reports.Options{})
	g.Expect(d.Metrics["pass"]).To(And(HaveField("Base", 1.0), HaveField("Delta", 0.0), HaveField("N", 1)))
	g.Expect([][]string{d.Added, d.Removed, d.Changed, d.Fixed}).To(Equal([][]string{{"new"}, {"gone"}, {"relabelled"}, {}}))
}
