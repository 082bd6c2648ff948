package lint

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"gopkg.in/yaml.v3"

	"skilleval/datasets/hosts"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// The limits of the Agent Skills specification, in characters, and its advice on a body's lines.
const (
	longestName          = 64
	longestDescription   = 1024
	longestCompatibility = 500
	advisedLines         = 500
)

// knownKeys are those whose misspelling would silently change what a skill does.
var knownKeys = []string{
	"description", "when_to_use", "when-to-use", "license", "compatibility", "metadata", "allowed-tools", "disallowed-tools",
	"disable-model-invocation", "user-invocable", "argument-hint", "arguments", "depends_on", "version", "keywords",
}

// spec holds a SKILL.md to the Agent Skills specification.
func (c *checker) spec(s *skills.Skill) {
	if !hosts.IsSkillFile(s) || s.Fields == nil {
		return
	}
	c.name(s)
	for _, limit := range []struct {
		key  string
		most int
	}{{"description", longestDescription}, {"compatibility", longestCompatibility}} {
		if n := s.Fields.Get(limit.key); n.Is(source.List) || n.Is(source.Object) && limit.key != "description" {
			c.add(about(Error, "spec", s, limit.key), "the %s must be text, not %s", limit.key, n.Kind)
		} else if size := utf8.RuneCountInString(n.Str()); size > limit.most {
			c.add(about(Error, "spec", s, limit.key), "the %s has %d characters; the limit is %d", limit.key, size, limit.most)
		}
	}
	for _, field := range s.Fields.Each() {
		if slices.Contains(knownKeys, field.Key) || len(field.Key) < len("version") {
			continue
		}
		if hint := source.Suggest(field.Key, knownKeys); hint != "" {
			c.add(about(Warning, "misspelt-key", s, field.Key), "the key %q has no effect%s", field.Key, hint)
		}
	}
	if lines := strings.Count(s.Body, "\n") + 1; lines > advisedLines {
		c.add(about(Warning, "long-body", s), "the body has %d lines, all loaded at each use; the spec advises under %d", lines, advisedLines)
	}
	if c.OnDisk {
		c.frontmatter(s)
	}
}

func (c *checker) name(s *skills.Skill) {
	at := about(Error, "spec", s, "name")
	if strings.TrimSpace(s.Fields.Get("name").Str()) == "" {
		c.add(at, "the frontmatter has no name; add name: %s", s.Name)
		return
	}
	name := norm.NFKC.String(s.Name)
	if size := utf8.RuneCountInString(name); size > longestName {
		c.add(at, "the name has %d characters; the limit is %d", size, longestName)
	}
	switch hyphenated := strings.ReplaceAll(name, "_", "-"); {
	case wellFormed(name):
	case wellFormed(hyphenated) && s.Input != nil:
		// A skill that takes arguments is called as a function, where underscores are the custom.
		c.add(about(Warning, "portability", s, "name"), "%q suits a function, but the spec wants %q", s.Name, hyphenated)
	default:
		c.add(at, "the name %q must be lowercase letters and digits, with single hyphens between them", s.Name)
	}
	absolute, _ := filepath.Abs(s.File)
	if folder := filepath.Base(filepath.Dir(absolute)); norm.NFKC.String(folder) != name {
		c.add(at, "the name %q must be that of its folder, %q; Claude Code goes by the folder, and Codex by the name", s.Name, folder)
	}
}

func wellFormed(name string) bool {
	stray := func(c rune) bool { return c != '-' && !unicode.IsLetter(c) && !unicode.IsNumber(c) }
	return name == strings.ToLower(name) && !strings.ContainsFunc(name, stray) && !slices.Contains(strings.Split(name, "-"), "")
}

// frontmatter finds what our own reader forgives, and a strict one does not.
func (c *checker) frontmatter(s *skills.Skill) {
	at := about(Error, "spec", s)
	if at.Line = 1; !slices.Contains([]string{"SKILL.md", "skill.md"}, filepath.Base(s.File)) {
		c.add(at, "the file must be called SKILL.md")
	}
	data, err := os.ReadFile(s.File)
	if err != nil {
		c.add(at, "%v", err)
		return
	}
	if !bytes.HasPrefix(data, []byte("---")) {
		c.add(at, "the file must start with ---; remove the blank line or byte order mark before it")
		return
	}
	front, _, _ := bytes.Cut(data, []byte("\n---"))
	if _, err := source.ParseYAML(string(front)); err != nil {
		problem := source.AsProblem(s.File, err)
		at.Line = cmp.Or(problem.Line, 1)
		c.add(at, "only a lenient host can read the frontmatter: %s", problem.Message)
		return
	}
	var root yaml.Node
	if yaml.Unmarshal(front, &root) != nil {
		return // our reader, just above, had no complaint
	}
	if n := beyondPlainYAML(&root); n != nil {
		at = about(Warning, "portability", s)
		at.Line = n.Line
		c.add(at, "the spec's validator refuses YAML's [ ], { }, & and !; write this as an indented block")
	}
}

func beyondPlainYAML(n *yaml.Node) *yaml.Node {
	if n.Style&(yaml.FlowStyle|yaml.TaggedStyle) != 0 || n.Anchor != "" {
		return n
	}
	for _, child := range n.Content {
		if found := beyondPlainYAML(child); found != nil {
			return found
		}
	}
	return nil
}
