package lint

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets"
	"skilleval/datasets/hosts"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/internal/publicdata"
)

// said returns the findings of the rules as "severity: message" lines.
func said(r *Report, rules ...string) string {
	var lines []string
	for _, f := range r.Findings {
		for _, rule := range rules {
			if f.Rule == rule {
				lines = append(lines, fmt.Sprintf("%s: %s", f.Severity, f.Message))
			}
		}
	}
	return strings.Join(lines, "\n")
}

// says matches one finding that starts as the pattern does, or none for "".
func says(pattern string) OmegaMatcher {
	if pattern == "" {
		return BeEmpty()
	}
	return MatchRegexp(`^` + pattern + `[^\n]*$`)
}

func checkPath(path string) *Report {
	library, err := skills.Load(path)
	problems, _ := errors.AsType[source.Problems](err)
	return Check(Input{Library: library, LibraryProblems: problems, OnDisk: true})
}

func parse(g Gomega, text string) *skills.Library {
	docs, err := source.ParseYAML(text)
	g.Expect(err).NotTo(HaveOccurred())
	library, err := skills.Parse("skills.yaml", docs[0])
	g.Expect(err).NotTo(HaveOccurred())
	return library
}

func TestSpec(t *testing.T) {
	for _, c := range []struct{ folder, front, want string }{
		{"a-1", "name: a-1\ndescription: x\nauthor: x\ncontext: fork", ""},
		{"退款", "name: 退款\ndescription: " + strings.Repeat("字", 1024), ""},
		{"a", "name: a\ndescription: " + strings.Repeat("字", 1025), "error: the description has 1025 characters"},
		{"a", "name: a\ndescription: x\ncompatibility: " + strings.Repeat("x", 501), "error: the compatibility has 501"},
		{"a", "name: a\ndescription:\n  - x", "error: the description must be text"},
		{"a", "description: x", "error: the frontmatter has no name"},
		{"a", "name: b\ndescription: x", `error: the name "b" must be that of its folder`},
		{"A", "name: A\ndescription: x", "error: .* must be lowercase"},
		{"a--b", "name: a--b\ndescription: x", "error: .* single hyphens"},
		{"a-", "name: a-\ndescription: x", "error: .* single hyphens"},
		{"a_b", "name: a_b\ndescription: x", "error: .* must be lowercase"},
		{"a_b", "name: a_b\ndescription: x\nparameters:\n  type: object", "warning: .* suits a function"},
		{strings.Repeat("a", 65), "name: " + strings.Repeat("a", 65) + "\ndescription: x", "error: the name has 65"},
		{"a", "name: a\ndescription: Use when: x", "error: only a lenient host"},
		{"a", "name: a\ndescription: x\ntags: [x]", "warning: the spec's validator refuses"},
		{"a", "name: a\ndescription: Fix bug #12", "warning: the description ends at"},
		{"a", "name: a\ndescription: x\ndisable_model_invocation: true", `warning: .* did you mean "disable-model-invocation"`},
	} {
		g, dir := NewWithT(t), filepath.Join(t.TempDir(), c.folder)
		g.Expect(os.Mkdir(dir, 0o700)).To(Succeed())
		g.Expect(os.WriteFile(filepath.Join(dir, "SKILL.md"), []byte("---\n"+c.front+"\n---\n"), 0o600)).To(Succeed())
		g.Expect(said(checkPath(dir), "spec", "portability", "misspelt-key", "cut-by-comment", "invalid-skill")).To(says(c.want), c.front)
	}
}

func TestDescriptions(t *testing.T) {
	for library, want := range map[string]string{
		`{a: 查询订单的物流状态, b: Refund a paid order}`: "",
		`{a: 查询订单}`:          "warning: a is described only as",
		`{a: Track parcels}`: "warning: a is described only as",
		`{a: 查询订单的物流状态和进度, b: 查询订单的物流状态和位置, c: 为已支付的订单退款}`:                             `warning: a and b are \d+% alike; both say "查询订单的物流状态和"`,
		`{a: Use it to track parcels by number, b: Tracks a parcel by number for you}`: `warning: a and b are \d+% alike; both say "parcels by number", "track"`,
		`{a: Refund a paid order, b: Refund a paid order}`:                             "warning: a and b have the same description",
	} {
		g := NewWithT(t)
		g.Expect(said(Check(Input{Library: parse(g, library)}), "short-description", "confusable")).To(says(want), library)
	}
}

func TestATwinIsFoundAmongThousands(t *testing.T) {
	random, texts := rand.New(rand.NewPCG(1, 1)), make([]string, 3000)
	for i := range texts {
		texts[i] = "Use this skill when the user asks"
		for range 12 {
			texts[i] += fmt.Sprintf(" w%d", random.IntN(2000))
		}
	}
	texts[2900] = texts[17] + " please"
	pairs := newIndex(texts).nearest()
	g := NewWithT(t)
	g.Expect(pairs).To(HaveLen(1))
	g.Expect([]int{pairs[0].a, pairs[0].b}).To(Equal([]int{17, 2900}))
}

func TestBudgets(t *testing.T) {
	for description, want := range map[string]string{
		strings.Repeat("x", 900):  "",
		strings.Repeat("字", 900):  "warning: Claude Code with a 200k context shows no description for 1 of 1 skills",
		strings.Repeat("x", 1537): "warning: Claude Code cuts the description of a",
	} {
		in := Input{Library: skills.NewLibrary(&skills.Skill{Name: "a", Description: description})}
		in.Hosts = []hosts.Host{hosts.ClaudeCode(""), hosts.ClaudeCode(hosts.SmallContext), hosts.Codex()}
		NewWithT(t).Expect(said(Check(in), "host-budget")).To(says(want))
	}
}

func TestUnused(t *testing.T) {
	g := NewWithT(t)
	in := Input{Library: parse(g, "{a: x, orders.get: y, idle: z}"), Used: map[string]int{"a": 2, "orders_get": 1, "other": 1}}
	g.Expect(said(Check(in), "unused")).To(says("warning: idle is never used"))
}

func TestDependencies(t *testing.T) {
	for needs, want := range map[string]string{
		"[beta@^1.2]": "",
		"[bet]":       `error: a depends on "bet", .* did you mean "beta"`,
		"[a]":         "error: a depends on itself",
		"[beta@^2]":   `error: a wants beta \^2, but the library has 1.4.0`,
		"[beta@new]":  "error: .* not a range",
		"[off]":       "error: .* disabled",
		"[bare@^1]":   "warning: .* no version",
		"[loop]":      "error: the dependencies form a cycle: a → loop → a",
	} {
		g := NewWithT(t)
		library := parse(g, `[{name: a, description: x, depends_on: `+needs+`}, {name: beta, description: x, version: 1.4.0},
			{name: off, description: x, enabled: false}, {name: bare, description: x}, {name: loop, description: x, depends_on: [beta, a]}]`)
		g.Expect(said(Check(Input{Library: library}), "dependency")).To(says(want), needs)
	}
}

func TestConflictingCases(t *testing.T) {
	for _, c := range [][3]string{
		{"skill: a", "request: Hi, skill: a", ""},
		{"skill: a", "request: Hi, skill: [a, b]", ""},
		{"skill: a", "request: Hi, never: [b]", ""},
		{"skill: [a, none]", "request: Hi, skill: none", ""},
		{"skill: a, allow: [b]", "request: Hi, skill: b, allow: [a]", ""},
		{"skill: a", "request: Hi, skill: b, history: [{role: user, content: x}, {role: assistant, content: y}]", ""},
		{"skill: a", "request: Hi, skill: b", "error: this request expects b, but at c.yaml:1 it expects a"},
		{"skill: a", "request: Hi, skill: none", "error: "},
		{"skill: a", "request: Hi, never: [a]", "error: "},
		{"skill: a", "request: Hi, calls: [{skill: a}, {skill: b}]", "error: this request expects a, b,"},
		{"skill: a", "request: hi, skill: b", "warning: "},
	} {
		g := NewWithT(t)
		library := parse(g, "{a: x, b: y}")
		cases, err := datasets.Parse("c.yaml", "- {request: Hi, "+c[0]+"}\n- {"+c[1]+"}", datasets.Options{Library: library})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(said(Check(Input{Library: library, Cases: cases}), "conflicting-cases")).To(says(c[2]), c[1])
	}
}

func TestVersions(t *testing.T) {
	const reworded, narrowed = "description: new", "description: old, parameters: {type: object, required: [id]}"
	for _, c := range [][4]string{
		{"1.0.0", "1.0.0", "description: old", ""},
		{"1.0.0", "1.0.1", reworded, ""},
		{"1.9", "1.10", reworded, ""},
		{"''", "''", reworded, ""},
		{"1.0", "1.0.0", reworded, "error: the description of a changed, but its version is still"},
		{"2.0.0", "1.0.0", "description: old", "error: .* went back"},
		{"1.0.0", "1.1.0", narrowed, "error: a has a breaking change, so 1.1.0 should be 2.0.0: input.id is now required"},
		{"1.0.0", "2.0.0", narrowed, ""},
		{"0.1.0", "0.2.0", narrowed, ""},
		{"0.1.0", "0.1.1", narrowed, "error: .* should be 0.2.0"},
		{"''", "''", narrowed, "warning: a has a breaking change"},
	} {
		g := NewWithT(t)
		in := Input{Baseline: parse(g, "{name: a, description: old, version: "+c[0]+"}"), Library: parse(g, "{name: a, version: "+c[1]+", "+c[2]+"}")}
		g.Expect(said(Check(in), "version")).To(says(c[3]), fmt.Sprint(c))
	}
}

const tree = `{"type":"object","properties":{"next":{"anyOf":[{"$ref":"#"},{"type":"null"}]},"v":{"type":"%s"}}}`

// Each row is a schema before and after, and what that breaks as an input and as an output.
var schemaChanges = [][4]string{
	{`{"properties":{"a":{}}}`, `{"properties":{"a":{"description":"x"},"b":{}}}`, "", ""},
	{`{"properties":{"a":{}},"required":["a"]}`, `{"properties":{}}`, "input.a is gone", "output.a is gone"},
	{`{"properties":{"a":{}}}`, `{"properties":{"a":{}},"required":["a"]}`, "input.a is now required", ""},
	{`{"properties":{"a":{}},"required":["a"]}`, `{"properties":{"a":{}}}`, "", "output.a is no longer required"},
	{`{"type":"integer"}`, `{"type":"number"}`, "", "output may now be number"},
	{`{"items":{"enum":["a","b"]}}`, `{"items":{"enum":["a","c"]}}`, `input[] no longer takes "b"`, `output[] may now be "c"`},
	{`{"type":"string"}`, `{"type":"string","enum":["a"]}`, `input no longer takes values other than "a"`, ""},
	{`{"maximum":9}`, `{"maximum":5}`, "input has a tighter maximum", ""},
	{`{"type":["string","null"]}`, `{"anyOf":[{"type":"null"},{"type":"string"}]}`, "", ""},
	{`{"type":"string"}`, `{"anyOf":[{"type":"string"},{"type":"number"}]}`, "", "output may now be number"},
	{`{"properties":{"a":{"type":"string"}}}`, `{"properties":{"a":{"$ref":"#/$defs/a"}},"$defs":{"a":{"type":"string"}}}`, "", ""},
	{fmt.Sprintf(tree, "number"), fmt.Sprintf(tree, "integer"), "input.v no longer takes number", ""},
}

func TestBreaks(t *testing.T) {
	for _, c := range schemaChanges {
		g, was, is := NewWithT(t), json.RawMessage(c[0]), json.RawMessage(c[1])
		g.Expect(strings.Join(breaks(&skills.Skill{Input: was}, &skills.Skill{Input: is}), "; ")).To(Equal(c[2]), c[1])
		g.Expect(strings.Join(breaks(&skills.Skill{Output: was}, &skills.Skill{Output: is}), "; ")).To(Equal(c[3]), c[1])
	}
}

func FuzzASchemaDoesNotBreakItself(f *testing.F) {
	for _, c := range schemaChanges {
		f.Add(c[1])
	}
	f.Fuzz(func(t *testing.T, schema string) {
		if _, err := skills.Compile(json.RawMessage(schema)); err == nil {
			s := &skills.Skill{Input: json.RawMessage(schema), Output: json.RawMessage(schema)}
			NewWithT(t).Expect(breaks(s, s)).To(BeEmpty())
		}
	})
}

// scripts/check-lint.sh holds the spec and portability findings to the reference validator.
func TestPublicLibraries(t *testing.T) {
	for path, want := range map[string]map[string]int{
		"skills/libraries/anthropics__skills":             {"error spec": 1, "warning long-body": 1},
		"skills/libraries/coreyhaines31__marketingskills": {"warning confusable": 2},
		"skills/libraries/larksuite__cli":                 {"warning portability": 22},
		"skills/libraries/obra__superpowers":              {"warning confusable": 1, "warning long-body": 1},
		"skills/awkward":                                  {"error invalid-skill": 3, "error spec": 5, "warning portability": 1},
		"toole/plugin_des.json":                           {"warning confusable": 7, "warning short-description": 1},
		"mcp-tools/github-mcp-server":                     {"warning confusable": 12, "warning short-description": 1, "warning long-description": 1, "warning many-parameters": 46},
	} {
		got := map[string]int{}
		for _, f := range checkPath(publicdata.Path(t, path)).Findings {
			got[string(f.Severity)+" "+f.Rule]++
		}
		NewWithT(t).Expect(got).To(Equal(want), path)
	}
}
