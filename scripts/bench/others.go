//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func (b *bench) write(name, text string) {
	path := filepath.Join(b.dir, name)
	must(os.MkdirAll(filepath.Dir(path), 0o700))
	must(os.WriteFile(path, []byte(text), 0o600))
}

// command times skilleval on the workload, with the arguments given as one line.
func (b *bench) command(calls int, proof, args string) measure {
	b.write("skilleval.yaml", fmt.Sprintf("{skills: tools.json, cases: cases.yaml, model: gpt-4o-mini, concurrency: %d}", concurrency))
	return b.time(calls, proof, append([]string{*binary}, strings.Fields(args)...)...)
}

// rewriteCases adds lines to each case.
func (b *bench) rewriteCases(lines func(i int) string) {
	var text strings.Builder
	for i := range b.cases {
		fmt.Fprintf(&text, "- request: %s\n  skill: tool_%d\n%s", request(i, b.tools), i%b.tools, lines(i))
	}
	b.write("cases.yaml", text.String())
}

// work is something to time, at a size that n multiplies.
type work struct {
	name         string
	tools, cases func(n int) int
	time         func(b *bench, n int) measure
}

func fixed(size int) func(int) int { return func(int) int { return size } }
func times(size int) func(int) int { return func(n int) int { return size * n } }

var works = []work{
	{"Go API `Run`, 1,000 → 10,000 cases", fixed(50), times(1000), func(b *bench, _ int) measure {
		return b.time(b.cases, "100.0% pass", filepath.Join(filepath.Dir(self()), "goapi"))
	}},
	{"`gate`, 1,000 → 10,000 cases", fixed(50), times(1000), func(b *bench, _ int) measure {
		b.command(3*b.cases, "", "gate --baseline base.jsonl --accept")
		return b.command(b.cases, "UNCHANGED", "gate --baseline base.jsonl")
	}},
	{"`compare`, two models, 1,000 → 10,000 cases", fixed(50), times(1000), func(b *bench, _ int) measure {
		return b.command(2*b.cases, "UNCHANGED", "compare --model a --model b")
	}},
	{"`run --replay`, 1,000 → 10,000 cases", fixed(50), times(1000), func(b *bench, _ int) measure {
		b.command(b.cases, "", "run --out a.jsonl")
		return b.command(0, "100.0% pass", "run --replay a.jsonl")
	}},
	{"`run --dry-run`, 1,000 → 10,000 cases", fixed(50), times(1000), func(b *bench, _ int) measure { return b.command(0, "Dry run", "run --dry-run") }},
	{"`merge` of two shards, 1,000 → 10,000 cases", fixed(50), times(1000), func(b *bench, _ int) measure {
		b.command(b.cases/2, "", "run --shard 1/2 --out 1.jsonl")
		b.command(b.cases/2, "", "run --shard 2/2 --out 2.jsonl")
		return b.command(0, "100.0% pass", "merge 1.jsonl 2.jsonl --out all.jsonl")
	}},
	{"`report` as HTML, 1,000 → 10,000 cases", fixed(50), times(1000), func(b *bench, _ int) measure {
		b.command(b.cases, "", "run --out a.jsonl")
		return b.command(0, "", "report a.jsonl --report a.html")
	}},
	{"`report` of a trend, 36 → 360 runs of 500 cases", fixed(50), fixed(500), func(b *bench, n int) measure {
		args := "report --report trend.html"
		for night := range 36 * n {
			b.command(b.cases, "", fmt.Sprintf("run --out %d.jsonl", night))
			args += fmt.Sprintf(" %d.jsonl", night)
		}
		return b.command(0, "", args)
	}},
	{"`run --top-k 10`, 500 → 5,000 skills", times(500), fixed(1000), func(b *bench, _ int) measure { return b.command(b.cases, "recall", "run --top-k 10") }},
	{"`run --model bm25`, 500 → 5,000 SKILL.md folders", times(500), fixed(1000), func(b *bench, _ int) measure {
		for i := range b.tools {
			b.write(fmt.Sprintf("skills/tool_%d/SKILL.md", i), fmt.Sprintf("---\ndescription: Handles department %d.\n---\n%s", i, strings.Repeat("A step to follow.\n", 300)))
		}
		return b.command(0, "pass", "run --model bm25 --skills skills")
	}},
	{"`lint`, 500 → 5,000 skills", times(500), fixed(1000), func(b *bench, _ int) measure { return b.command(0, "", "lint") }},
	{"`run`, 1,000 cases with 5 → 50 turns of history", fixed(50), fixed(1000), func(b *bench, n int) measure {
		turn := "    - {role: user, content: " + strings.Repeat("Some words. ", 15) + "}\n    - {role: assistant, content: " + strings.Repeat("An answer. ", 15) + "}\n"
		b.rewriteCases(func(int) string { return "  history:\n" + strings.Repeat(turn, 5*n) })
		return b.command(b.cases, "100.0% pass", "run")
	}},
	{"`run`, 50 cases with results of 0.1 → 1 MB", fixed(50), fixed(50), func(b *bench, n int) measure {
		b.rewriteCases(func(i int) string {
			return fmt.Sprintf("  results: {tool_%d: {text: %s}}\n", i%b.tools, strings.Repeat("some rows ", 10_000*n))
		})
		return b.command(2*b.cases, "100.0% pass", "run")
	}},
}

func others() {
	fmt.Println("| Work | Small | Ten times that | Ratio |\n|---|---|---|---|")
	for _, w := range works {
		var m [2]measure
		for i, n := range []int{1, 10} {
			b := newBench(w.tools(n), w.cases(n), 0)
			m[i] = w.time(b, n)
			b.close()
		}
		fmt.Printf("| %s | %s | %s | %.1f |\n", w.name, m[0], m[1], m[1].time.Seconds()/m[0].time.Seconds())
	}
}
