package importers

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets"
	"skilleval/datasets/source"
	"skilleval/internal/publicdata"
)

func file(t *testing.T, name string, lines ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	NewWithT(t).Expect(os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600)).To(Succeed())
	return path
}

func imported(t *testing.T, job Job) (*Result, []*datasets.Case) {
	t.Helper()
	g := NewWithT(t)
	job.Out = filepath.Join(t.TempDir(), "cases.yaml")
	result, err := Import(t.Context(), job)
	g.Expect(err).NotTo(HaveOccurred())
	cases, err := datasets.Load([]string{job.Out}, datasets.Options{Lenient: true})
	g.Expect(err).NotTo(HaveOccurred())
	return result, cases
}

// Each sample holds the same two model calls.
func TestEveryFormatGivesTheSameCase(t *testing.T) {
	for name, from := range map[string]string{
		"openai-pairs.jsonl": "openai", "openai-batch.jsonl": "openai", "openai-stream.jsonl": "openai", "openai-responses.jsonl": "openai",
		"anthropic.jsonl": "anthropic", "otlp-genai.jsonl": "otlp", "otlp-events.jsonl": "otlp", "openinference.json": "openinference",
		"jaeger.json": "jaeger", "langfuse.jsonl": "langfuse", "langfuse.csv": "langfuse",
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			text, err := os.ReadFile("testdata/" + name)
			g.Expect(err).NotTo(HaveOccurred())
			var zipped bytes.Buffer
			w := gzip.NewWriter(&zipped)
			g.Expect(w.Write(append([]byte("\ufeff"), text...))).Error().NotTo(HaveOccurred())
			g.Expect(w.Close()).To(Succeed())
			for _, job := range []Job{{Logs: []string{"testdata/" + name}}, {Logs: []string{file(t, name+".gz", zipped.String())}, Options: Options{From: from}}} {
				result, cases := imported(t, job)
				g.Expect(result.Skipped).To(BeEmpty())
				g.Expect([]int{result.ModelCalls, result.Usage.Input, result.Usage.Output}).To(Equal([]int{2, 200, 12}))
				g.Expect(source.Encode(cases)).To(MatchJSON(`[{"id":"` + cases[0].DefaultID() + `","request":"退款 order 42","date":"2026-03-04",
					"skill":"refund","args":{"id":42},"results":{"refund":{"ok":true}},"tags":["observed"],"count":1}]`))
			}
		})
	}
}

func TestTranscriptsKeepOnlySkills(t *testing.T) {
	for name, history := range map[string]int{"claude-code": 2, "codex": 4} {
		t.Run(name, func(t *testing.T) {
			g, path := NewWithT(t), "testdata/"+name+".jsonl"
			result, cases := imported(t, Job{Logs: []string{path}})
			g.Expect([]int{result.Usage.Input, result.Usage.Output}).To(Equal([]int{200, 12}))
			g.Expect(result.Skipped).To(ConsistOf(HaveField("Why", ContainSubstring("the user named the skill"))))
			g.Expect(cases).To(HaveExactElements(
				And(HaveField("Request", "退款 order 42"), HaveField("Skill", datasets.Names{"refund"}), HaveField("Results", BeEmpty())),
				And(HaveField("Request", "Thanks"), HaveField("Skill", datasets.Names{"none"}), HaveField("History", HaveLen(history))),
			))
			g.Expect(SkillsUsed(path)).To(Equal(map[string]int{"refund": 1, "invoice": 1}))
		})
	}
}

func TestRepeatedHistoryIsCountedOnce(t *testing.T) {
	g := NewWithT(t)
	pairs, err := os.ReadFile("testdata/openai-pairs.jsonl")
	g.Expect(err).NotTo(HaveOccurred())
	thanks := `{"request":{"messages":[{"role":"user","content":"退款 order 42"},{"role":"assistant","content":"Done."},{"role":"user","content":"Thanks"}]},"response":{"choices":[{"message":{"role":"assistant","content":"Bye"}}]}}`
	result, cases := imported(t, Job{Logs: []string{file(t, "log.jsonl", thanks, strings.Repeat(string(pairs), 3), said("退款 order 42", "other", "{}"))}})
	g.Expect(result.Turns).To(Equal(5))
	g.Expect(cases).To(HaveExactElements(
		And(HaveField("Request", "Thanks"), HaveField("Count", 1)),
		And(HaveField("Skill", datasets.Names{"refund"}), HaveField("Count", 4), HaveField("Note", ContainSubstring("In 1 of its 4"))),
	))
}

// said is a fine-tuning line in which the model makes one call.
func said(request, skill, args string) string {
	return fmt.Sprintf(`{"messages":[{"role":"user","content":%s},{"role":"assistant","tool_calls":[{"id":"c","function":{"name":%q,"arguments":%s}}]}]}`,
		source.Encode(request), skill, source.Encode(args))
}

func TestSampleIsEvenAcrossSkills(t *testing.T) {
	var lines []string
	for i := range 40 {
		lines = append(lines, said(fmt.Sprint("request ", i), []string{"rare", "some", "some", "some", "some", "many"}[min(i, 5)], "{}"))
	}
	result, cases := imported(t, Job{Logs: []string{file(t, "log.jsonl", lines...)}, Sample: 7})
	got := map[string]int{}
	for _, c := range cases {
		got[c.Skill[0]]++
	}
	NewWithT(t).Expect(got).To(Equal(map[string]int{"rare": 1, "some": 3, "many": 3}))
	NewWithT(t).Expect(result.LeftOut).To(Equal(33))
}

func TestArgumentsAreNotBrittle(t *testing.T) {
	_, cases := imported(t, Job{Logs: []string{file(t, "log.jsonl", said("Fly me to New York or 上海 on May 20th, order A1", "book",
		`{"order":"A1","city":"new york","other":"上海","day":"2026-05-20","since":"2026-01-01","at":1772618400,"seats":2,
		"reason":"broken","why":"the customer wants to go there","备注":"客户想要尽快出发","filter":{"$gt":1},"list":[{"note":"x"}]}`))}})
	NewWithT(t).Expect(cases[0].Args).To(MatchJSON(`{"order":"A1","city":{"$loose":"new york"},"other":{"$loose":"上海"},"day":{"$contains":"05-20"},
		"since":{"$any":true},"at":{"$any":true},"seats":2,"reason":{"$any":true},"why":{"$any":true},"备注":{"$any":true},
		"filter":{"$equals":{"$gt":1}},"list":[{"note":{"$any":true}}]}`))
}

func TestRedaction(t *testing.T) {
	for text, want := range map[string]string{
		"mail Jo.Li@corp.com, again jo.li@corp.com, or b@x.cn.":                  "mail user1@example.com, again user1@example.com, or user2@example.com.",
		"手机13812345678，即+86 138-1234-5678":                                       "手机13855550101，即+86 138-5555-0101",
		"call (415) 867-5309 or +44 20 7946 0958":                                "call (415) 555-0101 or +44 20 5555 0102",
		"card 4242 4242 4242 4242 = 4242424242424242":                            "card 4200 0000 0000 0018 = 4200000000000018",
		"身份证11010519491231002X。":                                                 "身份证110101199001010015。",
		"key sk-proj-abcDEF123456ghiJKL":                                         "key sk-proj-xxxXXX000000xxxXX1",
		"密码是hunter22, Bearer abc123def456":                                       "密码是xxxxxx01, Bearer xxx000xxx002",
		"aws_secret_access_key=abcdefGHIJ/K7MN/opqrSTUV in /home/jo@corp.com/a":  "aws_secret_access_key=xxxxxxXXXXxX0XXxxxxxXXX1 in /home/user2@example.com/a",
		"Password: swordfish\nAuthorization: Basic am86c3dvcmRmaXNo":             "Password: xxxxxxxx1\nAuthorization: Basic xx00x0xxxxXxxXX2",
		"postgres://app:s3cret@db.corp.com/x":                                    "postgres://app:x0xxx1@db.corp.com/x",
		`{"to":"line\njo@corp.com","phone":4158675309,"password":"open sesame"}`: `{"to":"line\nuser1@example.com","phone":4155550102,"password":"xxxx xxxxx3"}`,
	} {
		NewWithT(t).Expect(new(redactor).value(text)).To(Equal(want))
	}
	for _, text := range []string{
		"order A13812345678 of 2026-01-02 10:00:00, 1234567890, at 1772618400000, pi 3.14159265358979, 20260102103000",
		"Forgot my password: please reset it", "my password is wrong; the token expired; sk-learn; 192.168.100.200", `{"next_page_token": "abc123def"}`,
	} {
		NewWithT(t).Expect(new(redactor).value(text)).To(Equal(text))
	}
}

func TestRedactionIsConsistentWithinACase(t *testing.T) {
	g := NewWithT(t)
	log := []string{file(t, "log.jsonl", said("Send it to jo@corp.com, not al@corp.com", "send", `{"cc":"al@corp.com","to":"jo@corp.com"}`))}
	_, cases := imported(t, Job{Logs: log})
	g.Expect(cases[0].Request).To(Equal("Send it to user1@example.com, not user2@example.com"))
	g.Expect(cases[0].Args).To(MatchJSON(`{"cc":"user2@example.com","to":"user1@example.com"}`))
	_, cases = imported(t, Job{Logs: log, Options: Options{NoRedact: true}})
	g.Expect(cases[0].Request).To(ContainSubstring("jo@corp.com"))
}

func TestAnIDCutFromAnAddressFollowsItsStandIn(t *testing.T) {
	for request, want := range map[string]string{"I am jo_li_7@corp.com": "user1", "I am jo_li_7, or jo_li_7@corp.com": "jo_li_7"} {
		_, cases := imported(t, Job{Logs: []string{file(t, "log.jsonl", said(request, "find", `{"id":"jo_li_7"}`))}})
		NewWithT(t).Expect(cases[0].Args).To(MatchJSON(`{"id":"` + want + `"}`))
	}
}

func TestASecretThatOnlyTheCallNamesLeavesTheRequestToo(t *testing.T) {
	const asked = `{"role":"user","content":"Log in with hunter22, not hunter222, and ring 4158675309"}`
	const call = `{"role":"assistant","tool_calls":[{"id":"c","function":{"name":"login","arguments":"{\"password\":\"hunter22\",\"phone\":\"4158675309\"}"}}]}`
	const result, answer = `{"role":"tool","tool_call_id":"c","content":"ok"}`, `{"role":"assistant","content":"Done."}`
	for name, log := range map[string]string{
		"whole": `{"messages":[` + asked + "," + call + "," + result + "," + answer + `]}`,
		"pairs": `{"request":{"messages":[` + asked + `]},"response":` + call + "}\n" + `{"request":{"messages":[` + asked + "," + call + "," + result + `]},"response":` + answer + `}`,
	} {
		_, cases := imported(t, Job{Logs: []string{file(t, "log.jsonl", log)}})
		NewWithT(t).Expect(cases).To(HaveExactElements(And(
			HaveField("Request", "Log in with xxxxxx01, not hunter222, and ring 4155550102"),
			HaveField("Args", MatchJSON(`{"password":"xxxxxx01","phone":"4155550102"}`)), HaveField("Results", HaveLen(1)),
		)), name)
	}
}

// The figures were read off the files' innermost model spans.
func TestPublicTraces(t *testing.T) {
	for name, want := range map[string]struct {
		calls, input, output int
		used                 map[string]int
	}{
		"otlp-openinference/rag_earnings_agent.json":        {1, 629, 19, map[string]int{}},
		"otlp-openinference/smol_deep_research_agent.json":  {6, 17952, 7122, map[string]int{"web_search": 1, "final_answer": 1}},
		"tempo-jaeger-genai/helm.json":                      {2, 1820 + 1956, 13 + 117, map[string]int{"helm_list_releases": 1}},
		"tempo-jaeger-genai/tempo_export_with_batches.json": {2, 2256 + 2392, 13 + 116, map[string]int{"helm_list_releases": 1}},
	} {
		result, _ := imported(t, Job{Logs: []string{publicdata.Path(t, "traces", name)}})
		g := NewWithT(t)
		g.Expect([]int{result.ModelCalls, result.Usage.Input, result.Usage.Output}).To(Equal([]int{want.calls, want.input, want.output}), name)
		g.Expect(result.Used).To(Equal(want.used), name)
		g.Expect(result.Skipped).To(BeEmpty(), name)
	}
}
