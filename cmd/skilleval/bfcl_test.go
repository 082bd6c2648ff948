package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"

	"skilleval/datasets"
	"skilleval/internal/publicdata"
	"skilleval/internal/scripted"
)

// skilleval runs the command in this process, and returns its JSON output and exit code.
func skilleval(t *testing.T, args ...string) (gjson.Result, int) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	code := execute(t.Context(), args, &stdout, &stderr)
	if code == exitBadInput {
		t.Fatalf("skilleval %s: %s", args[0], &stderr)
	}
	return gjson.Parse(stdout.String()), code
}

func jsonLines(t *testing.T, path string) []gjson.Result {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return gjson.Parse("[" + strings.Join(strings.Split(strings.TrimSpace(string(text)), "\n"), ",") + "]").Array()
}

var bfclCategories = []string{"simple", "multiple_function", "parallel_function", "parallel_multiple_function", "relevance"}

// leaderboardRun is a recorded run: what the model said, and what BFCL made of it.
type leaderboardRun struct {
	replies       []scripted.Reply // in the order of the questions
	failed        map[string]string
	input, output int64
}

func readLeaderboardRun(t *testing.T, dir string) leaderboardRun {
	run := leaderboardRun{failed: map[string]string{}}
	for _, category := range bfclCategories {
		for _, row := range jsonLines(t, filepath.Join(dir, "gorilla_openfunctions_v1_test_"+category+"_result.json")) {
			in, out := row.Get("input_token_count").Int(), row.Get("output_token_count").Int()
			reply := scripted.Reply{Text: row.Get("result").Str, Usage: fmt.Sprintf(`{"prompt_tokens":%d,"completion_tokens":%d}`, in, out)}
			for _, call := range row.Get("result").Array() {
				for name, args := range call.Map() {
					reply.Calls = append(reply.Calls, scripted.Call{Name: name, Args: args.Str})
				}
			}
			run.replies, run.input, run.output = append(run.replies, reply), run.input+in, run.output+out
		}
		for _, row := range jsonLines(t, filepath.Join(dir, category+"_score.json"))[1:] {
			run.failed[fmt.Sprint(category, "_", row.Get("id").Int()-1)] = row.Get("error_type").Str
		}
	}
	return run
}

// TestAgreesWithTheBFCLLeaderboard serves what eight hosted models said, and compares our verdicts
// with the published ones. With -v it lists each disagreement.
func TestAgreesWithTheBFCLLeaderboard(t *testing.T) {
	g, work := NewWithT(t), t.TempDir()
	dirs, err := filepath.Glob(publicdata.Path(t, "bfcl-v1-runs", "2024-*", "*"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(dirs).To(HaveLen(8))
	runFile := func(date, model string) string { return filepath.Join(work, date+"-"+model+".jsonl") }
	for _, dir := range dirs {
		date, model := filepath.Base(filepath.Dir(dir)), strings.TrimSuffix(filepath.Base(dir), "-FC")
		suite := filepath.Join(work, date+".jsonl")
		if _, err := os.Stat(suite); err != nil {
			importBFCL(t, date, suite)
		}
		cases, err := datasets.Load([]string{suite}, datasets.Options{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(cases).To(HaveLen(1240))

		// Some questions recur, so they are asked one at a time and answered in order.
		recorded := readLeaderboardRun(t, dir)
		server := scripted.Start(func(r scripted.Request) scripted.Reply { return recorded.replies[r.Number] })
		summary, code := skilleval(t, "run", "--cases", suite, "--model", model, "--base-url", server.URL, "--concurrency", "1", "--out", runFile(date, model), "--format", "json")
		server.Close()
		g.Expect(code).To(Equal(exitFine))
		g.Expect(summary.Get("usage.[calls,input,output]").Raw).To(Equal(fmt.Sprintf("[1240,%d,%d]", recorded.input, recorded.output)))

		why, disagreements := map[string]string{}, 0
		for _, f := range summary.Get("failures").Array() {
			why[f.Get("id").Str] = f.Get("why").Str
		}
		for _, c := range cases {
			if (why[c.ID] == "") != (recorded.failed[c.ID] == "") {
				disagreements++
				t.Logf("%s: we say %q, BFCL %q", c.ID, why[c.ID], recorded.failed[c.ID])
			}
		}
		t.Logf("%s %s: %d of 1240 verdicts agree", date, model, 1240-disagreements)
		if disagreements > 12 {
			t.Errorf("%s %s: under 99%% of the verdicts agree", date, model)
		}
	}

	for _, want := range []struct{ base, candidate, verdict string }{
		{runFile("2024-07-25", "gpt-4o-2024-05-13"), runFile("2024-08-11", "gpt-4o-2024-05-13"), "unchanged"},
		{runFile("2024-07-25", "claude-3-5-sonnet-20240620"), runFile("2024-08-11", "claude-3-5-sonnet-20240620"), "unchanged"},
		{runFile("2024-08-11", "gpt-4o-2024-08-06"), runFile("2024-08-11", "gpt-4o-mini-2024-07-18"), "regressed"},
		{runFile("2024-07-25", "gpt-3.5-turbo-0125"), runFile("2024-08-11", "gpt-3.5-turbo-0125"), "improved"},
	} {
		d, code := skilleval(t, "diff", want.base, want.candidate, "--format", "json")
		t.Logf("%s: %s", filepath.Base(want.candidate), d.Get("[verdict,paired,broken.#,fixed.#,metrics.pass.p,findings.#.text]|@ugly").Raw)
		g.Expect(d.Get("verdict").Str).To(Equal(want.verdict))
		g.Expect(code == exitFailed).To(Equal(want.verdict == "regressed"))
	}
}

func importBFCL(t *testing.T, date, suite string) {
	for _, category := range bfclCategories {
		name := "gorilla_openfunctions_v1_test_" + category + ".json"
		args := []string{"import", publicdata.Path(t, "bfcl", "v1", "questions", name), "--out", suite}
		if category != "relevance" {
			args = slices.Concat(args, []string{"--answers", publicdata.Path(t, "bfcl", "v1", "possible_answer", date, name)})
		}
		skilleval(t, args...)
	}
}
