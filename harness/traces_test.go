package harness_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"skilleval/datasets"
	"skilleval/datasets/importers"
	"skilleval/datasets/skills"
	"skilleval/harness"
	"skilleval/internal/publicdata"
	"skilleval/internal/scripted"
	"skilleval/reports"
	"skilleval/reports/runfile"
	"skilleval/scorers"
)

func tauBench(t *testing.T) (folder string, conversations []gjson.Result) {
	folder = publicdata.Path(t, "tau-bench")
	files, _ := filepath.Glob(filepath.Join(folder, "*.json"))
	for _, path := range files {
		data, err := os.ReadFile(path)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		conversations = append(conversations, gjson.ParseBytes(data).Array()...)
	}
	NewWithT(t).Expect(conversations).To(HaveLen(200))
	return folder, conversations
}

// The server knows a reply only by all that was said before it, results included, so a result
// that went to the wrong call gets no reply.
func TestTauBenchPlaysBack(t *testing.T) {
	g := NewWithT(t)
	folder, conversations := tauBench(t)
	said := func(m gjson.Result) string {
		if m.Get("role").Str == "system" {
			return ""
		}
		return strings.Join(strings.Fields(m.Get("role").Str+m.Get("content").Str+m.Get("tool_calls.#.function.name").String()), "") + "\n"
	}
	replies, library := map[string]scripted.Reply{}, map[string]*skills.Skill{}
	var list []*skills.Skill
	for _, conversation := range conversations {
		before := ""
		for _, m := range conversation.Get("traj").Array() {
			if _, known := replies[before]; m.Get("role").Str == "assistant" && !known {
				reply := scripted.Reply{Text: m.Get("content").Str}
				for _, call := range m.Get("tool_calls.#.function").Array() {
					name := call.Get("name").Str
					if reply.Calls = append(reply.Calls, scripted.Call{Name: name, Args: call.Get("arguments").Str}); library[name] == nil {
						library[name] = &skills.Skill{Name: name, Description: name}
						list = append(list, library[name])
					}
				}
				replies[before] = reply
			}
			before += said(m)
		}
	}
	server := scripted.Start(func(r scripted.Request) scripted.Reply {
		before := ""
		for _, m := range r.Get("messages").Array() {
			before += said(m)
		}
		if reply, ok := replies[before]; ok {
			return reply
		}
		return scripted.Use("not_recorded", "{}")
	})
	defer server.Close()
	out := filepath.Join(t.TempDir(), "cases.yaml")
	result, err := importers.Import(t.Context(), importers.Job{Logs: []string{folder}, Out: out, Options: importers.Options{NoRedact: true}})
	g.Expect(err).NotTo(HaveOccurred())
	calls := 0
	for _, n := range result.Used {
		calls += n
	}
	g.Expect([]int{calls, result.Turns, result.Added}).To(Equal([]int{1164, 1341, 1333}))
	run, err := harness.Run(t.Context(), harness.Config{Library: skills.NewLibrary(list...), Cases: []string{out}, Model: "recorded", BaseURL: server.URL + "/v1", Concurrency: 2})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(reports.Summarize(run)).To(And(HaveField("Trials", 1333), HaveField("Errors", 0), HaveField("Failed", BeEmpty())))
}

func TestRedactedTauBenchAgreesWithItsRecording(t *testing.T) {
	g, folder, dir := NewWithT(t), publicdata.Path(t, "tau-bench"), t.TempDir()
	out := filepath.Join(dir, "cases.jsonl")
	result, err := importers.Import(t.Context(), importers.Job{Logs: []string{folder}, Out: out})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Redacted).To(BeNumerically(">", 0))
	run, err := harness.ScoreTraces(t.Context(), harness.Config{Cases: []string{out}, Out: filepath.Join(dir, "run.jsonl")}, folder)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(reports.Summarize(run)).To(And(HaveField("Trials", 1333), HaveField("Errors", 0), HaveField("Failed", BeEmpty())))
}

func TestTauBenchPassK(t *testing.T) {
	g := NewWithT(t)
	_, conversations := tauBench(t)
	var cases []*datasets.Case
	for _, c := range conversations[:50] {
		cases = append(cases, &datasets.Case{ID: c.Get("task_id").Raw, Request: "task", Skill: datasets.Names{skills.None}})
	}
	w, err := runfile.Create("", runfile.Header{Repeats: 4, Metrics: scorers.Outcome{}.Metrics()}, nil, cases)
	g.Expect(err).NotTo(HaveOccurred())
	for _, c := range conversations {
		err = cmp.Or(err, w.Add(&runfile.Record{Case: c.Get("task_id").Raw, Repeat: int(c.Get("trial").Int()), Scores: map[string]float64{scorers.Pass: c.Get("reward").Num}}))
	}
	g.Expect(cmp.Or(err, w.Close(""))).To(Succeed())
	near := func(published float64) OmegaMatcher { return BeNumerically("~", published, 0.0005) }
	g.Expect(reports.Summarize(w.Run).PassK).To(HaveExactElements(near(0.420), near(0.273), near(0.220), near(0.200)))
}
