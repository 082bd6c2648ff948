package skills

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets/source"
	"skilleval/internal/publicdata"
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestEveryDefinitionFormatGivesTheSameSkill(t *testing.T) {
	const schema = `{"type":"object","properties":{"type":{"type":"string"}},"required":["type"]}`
	for name, text := range map[string]string{
		"openai.json":    `[{"type":"function","function":{"name":"find","description":"Find it.","parameters":` + schema + `}}]`,
		"responses.json": `{"tools":[{"type":"function","name":"find","description":"Find it.","parameters":` + schema + `}]}`,
		"anthropic.json": `[{"name":"find","description":"Find it.","input_schema":` + schema + `}]`,
		"mcp.json":       `{"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"find","description":"Find it.","inputSchema":` + schema + `}]}}`,
		"gemini.json":    `{"functionDeclarations":[{"name":"find","description":"Find it.","parameters":{"type":"OBJECT","properties":{"type":{"type":"STRING"}},"required":["type"]}}]}`,
		"manifest.yaml":  "skill_id: find\nname: 查找\ndescription: Find it.\nparameters:\n  type: {type: str, required: true}\n",
		"registry.yaml":  "version: 1\nskills:\n  find:\n    description: Find it.\n    parameters: [{name: type, type: string, required: yes}]\n",
	} {
		t.Run(name, func(t *testing.T) {
			g, dir := NewWithT(t), folder(t, map[string]string{name: text})
			for _, path := range []string{dir, filepath.Join(dir, name)} {
				library, err := Load(path)
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(library.Names()).To(Equal([]string{"find"}))
				g.Expect(library.Get("find").Description).To(Equal("Find it."))
				g.Expect(library.Get("find").Input).To(MatchJSON(schema))
			}
		})
	}
}

func TestManifestFields(t *testing.T) {
	g := NewWithT(t)
	library, err := Load(folder(t, map[string]string{"a/manifest.yaml": `
id: a
description: Does a.
version: 1.10
tags: [x, y]
keywords: 退款, refund
owner: "@team"
priority: 2
enabled: false
timeout_ms: 500
depends_on: [b@^1.2, {id: c, version: ">=2"}]
`, "a/schema.json": `{"output_schema":{"type":"dict"}}`}))
	g.Expect(err).NotTo(HaveOccurred())
	s := library.Get("a")
	s.Pos, s.Fields = source.Pos{}, nil
	g.Expect(s).To(Equal(&Skill{
		Name: "a", Description: "Does a.", DescriptionLine: 3, Version: "1.10", Tags: []string{"x", "y"}, Keywords: []string{"退款", "refund"}, Owner: "@team",
		Priority: 2, Disabled: true, TimeoutMS: 500, DependsOn: []Dependency{{"b", "^1.2"}, {"c", ">=2"}}, Output: []byte(`{"type":"object"}`),
	}))
	g.Expect(library.Enabled()).To(BeEmpty())
}

func TestSkillFolders(t *testing.T) {
	g := NewWithT(t)
	dir := folder(t, map[string]string{
		"lib/team/a/SKILL.md":    "\xef\xbb\xbf---\r\nname: a\r\ndescription: Use when: it's late\r\nwhen_to_use: >\r\n  Often,\r\n  really.\r\nargument-hint: [a] [b]\r\n---\r\nBody\r\n---\r\nmore",
		"lib/team/a/schema.json": `{"input_schema":{"type":"object","properties":{"x":{"type":"int"}}}}`,
		"lib/package.json":       `{"name":"pkg","description":"Not a skill."}`,
		"lib/settings.json":      `{"theme":"dark"}`,
		"elsewhere/b/SKILL.md":   "---\ndescription: Named by its folder.\n---\n",
	})
	g.Expect(os.Symlink("../elsewhere/b", filepath.Join(dir, "lib/b"))).To(Succeed())
	g.Expect(os.Symlink("..", filepath.Join(dir, "lib/team/loop"))).To(Succeed())
	library, err := Load(filepath.Join(dir, "lib"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(library.Names()).To(Equal([]string{"b", "a"}))
	a := library.Get("a")
	g.Expect([]string{a.Summary(), a.Body}).To(Equal([]string{"Use when: it's late\nOften, really.", "Body\n---\nmore"}))
	g.Expect(string(a.Input)).To(ContainSubstring(`"integer"`))
	g.Expect(library.Notes).To(ConsistOf(ContainSubstring("settings.json")))
}

func TestNoSkillIsDroppedInSilence(t *testing.T) {
	secret := filepath.Join(folder(t, map[string]string{"s.json": `{"type":"string"}`}), "s.json")
	_, err := Load(folder(t, map[string]string{
		"a/SKILL.md": "---\nname: a\n---\n",
		"b/SKILL.md": "---\nname: twin\ndescription: x\n---\n",
		"c/SKILL.md": "---\nname: twin\ndescription: x\n---\n",
		"d.json": `[{"description":"x","parameters":{}},
			{"name":"e","parameters":{"type":"object","properties":{"p":{"type":"strng"}}}},
			{"name":"f","parameters":{"type":"object","properties":{"p":{"$ref":"file://` + filepath.ToSlash(secret) + `"}}}}]`,
	}))
	NewWithT(t).Expect(strings.Split(err.Error(), "\n")).To(ConsistOf(
		MatchRegexp(`SKILL.md:2: skill "a" has no description`), ContainSubstring(`skill "twin" is also defined at`),
		ContainSubstring("d.json:1: this skill has no name"), ContainSubstring(`d.json:2: invalid input schema of "e": properties.p.type`),
		MatchRegexp(`d.json:3: .*never fetched`),
	))
}

func TestDialects(t *testing.T) {
	for _, c := range [][3]string{
		{`{"type":"string","enum":["a"],"nullable":true}`, `null`, `1`},
		{`{"type":"tuple","items":[{"type":"float"}],"additionalItems":false}`, `[1.5]`, `[1,2]`},
		{`{"minimum":1,"exclusiveMinimum":true}`, `2`, `1`},
		{`{"type":"string","pattern":"^(?!x)"}`, `"y"`, `"x"`},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","definitions":{"d":{"type":"string","format":"email"}},"$ref":"#/definitions/d"}`, `"no address"`, `1`},
		{`{"type":"dict","properties":{"required":{"type":"any","required":true}}}`, `{"required":[]}`, `{}`},
		{`{"type":"integer"}`, `1.0`, `1e999999999`},
	} {
		g, n := NewWithT(t), source.FromJSON([]byte(c[0]))
		Normalize(n)
		schema, err := Compile(n.JSON())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(schema.Check(source.FromJSON([]byte(c[1])))).To(Succeed(), c[0])
		g.Expect(schema.Check(source.FromJSON([]byte(c[2])))).NotTo(Succeed(), c[0])
	}
}

func TestEditsAndMixtures(t *testing.T) {
	g := NewWithT(t)
	base := NewLibrary(&Skill{Name: "gone"}, &Skill{Name: "a", Description: "Old.", Input: []byte(`{"properties":{"p":{},"q":{}}}`)}, &Skill{Name: "b"})
	candidate := NewLibrary(&Skill{Name: "b", Version: "2"}, &Skill{Name: "new"}, &Skill{Name: "a", Description: "New.", Input: []byte(`{"properties":{"p":{}},"required":["p"]}`)})
	edits := Edits(base, candidate)
	g.Expect(edits).To(WithTransform(func(edits []Edit) (labels []string) {
		for _, e := range edits {
			labels = append(labels, e.Label())
		}
		return labels
	}, Equal([]string{"b metadata", "new added", "a description", "a parameter p", "a parameter q", "gone removed", "order"})))
	g.Expect(Mix(base, candidate, nil).Digest()).To(Equal(base.Digest()))
	g.Expect(Mix(base, candidate, edits).Digest()).To(Equal(candidate.Digest()))
	g.Expect(Mix(base, candidate, edits[3:4]).Get("a").Input).To(MatchJSON(`{"properties":{"p":{},"q":{}},"required":["p"]}`))
}

func TestPublicLibrariesLoadAsTheyAre(t *testing.T) {
	g := NewWithT(t)
	for path, count := range map[string]int{
		"skills/libraries/anthropics__skills": 12, "skills/libraries/obra__superpowers": 14, "skills/libraries/larksuite__cli": 23,
		"skills/libraries/coreyhaines31__marketingskills": 30, "skills/triggers": 5, "mcp-tools/github-mcp-server": 117, "toole/plugin_des.json": 199, "toole": 199,
	} {
		library, err := Load(publicdata.Path(t, path))
		g.Expect(err).NotTo(HaveOccurred(), path)
		g.Expect(len(library.Skills)).To(Equal(count), path)
	}
	library, err := Load(publicdata.Path(t, "skills/awkward"))
	g.Expect(library.Names()).To(ContainElements("harden", "team-review", "workflow-lite-planex", "pdf-creator", "mcp-csharp", "azd-publish"))
	g.Expect(strings.Split(err.Error(), "\n")).To(ConsistOf(ContainSubstring("no description"), ContainSubstring("no frontmatter"), ContainSubstring("never closed")))
}

func FuzzDefinitions(f *testing.F) {
	f.Add("tools: [{name: a, description: b, parameters: {x: {type: [int, null], nullable: true, required: true}}, depends_on: [b>1]}]")
	f.Add("---\nname: a\ndescription: b: c\n  d\n---\nbody")
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "")
		if front, _, err := Frontmatter(text); err == nil && !front.Is(source.Object) {
			t.Fatal("frontmatter that is no mapping")
		}
		docs, _ := source.ParseYAML(text)
		for _, doc := range docs {
			if library, err := Parse("x", doc); err == nil && len(Edits(library, Mix(NewLibrary(), library, Edits(NewLibrary(), library)))) > 0 {
				t.Fatal("the library cannot be rebuilt from its edits")
			}
		}
	})
}
