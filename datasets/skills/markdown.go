package skills

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"skilleval/datasets/source"
)

// markdown reads a SKILL.md and the files beside it.
func (r *reader) markdown(path string) {
	r.file = path
	text, err := source.ReadText(path)
	if err != nil {
		r.problems = append(r.problems, source.AsProblem(path, err))
		return
	}
	front, body, err := Frontmatter(text)
	if err != nil {
		r.problems = append(r.problems, source.AsProblem(path, err))
		return
	}
	s := r.fields(front)
	dir := filepath.Dir(path)
	absolute, _ := filepath.Abs(dir)
	s.Name = cmp.Or(strings.TrimSpace(front.Get("name").Str()), filepath.Base(absolute))
	s.Body = strings.TrimSpace(body)
	if s.Description == "" {
		r.problems.Add(s.Pos, "skill %q has no description, so no model could choose it; add one to the frontmatter", s.Name)
	}
	r.schemaFile(s, dir)
	if policy := r.optionalFile(filepath.Join(dir, "agents", "openai.yaml")).Get("policy"); policy != nil {
		s.CodexManual = !r.flag(policy.Get("allow_implicit_invocation"), true)
	}
	r.skills = append(r.skills, s)
}

// schemaFile reads the schema.json in dir, if there is one.
func (r *reader) schemaFile(s *Skill, dir string) {
	switch n := r.optionalFile(filepath.Join(dir, "schema.json")); {
	case n == nil:
	case n.Get(inputKeys...) != nil || n.Get(outputKeys...) != nil:
		r.schemas(s, n)
	case n.Is(source.Object) && isSchema(n):
		s.Input = normalized(objectSchema(n))
	default:
		r.fail(n, `expected "input_schema" or "output_schema"`)
	}
}

func (r *reader) optionalFile(path string) *source.Node {
	if _, err := os.Lstat(path); err != nil {
		return nil
	}
	r.file = path
	root, err := readTree(path)
	if err != nil {
		r.problems = append(r.problems, source.AsProblem(path, err))
		return nil
	}
	if len(root.Items) == 1 {
		return root.Items[0]
	}
	return root
}

var (
	fence      = regexp.MustCompile(`(?m)^---[ \t]*$`)
	plainValue = regexp.MustCompile(`(?m)^([\w-]+):[ \t]+([^\s|>].*(?:\n[ \t]+\S.*)*)`)
)

// Frontmatter splits the text of a SKILL.md. As agent hosts do, it accepts values that strict
// YAML would want quoted, such as one that holds ": ". Its errors are Problems with no file.
func Frontmatter(text string) (front *source.Node, body string, err error) {
	fail := func(message string) (*source.Node, string, error) {
		return nil, "", source.Problem{Pos: source.Pos{Line: 1}, Message: message}
	}
	open := fence.FindStringIndex(text)
	if open == nil || strings.TrimSpace(text[:open[0]]) != "" {
		return fail("no frontmatter: a SKILL.md starts with a --- line, then its name and description")
	}
	closing := fence.FindStringIndex(text[open[1]:])
	if closing == nil {
		return fail("the frontmatter is never closed; end it with a --- line")
	}
	yamlText, body := text[:open[1]+closing[0]], text[open[1]+closing[1]:]
	docs, err := source.ParseYAML(yamlText)
	if err != nil {
		var lenient error
		if docs, lenient = source.ParseYAML(plainValue.ReplaceAllStringFunc(yamlText, quoteIfInvalid)); lenient != nil {
			return nil, "", err
		}
	}
	if len(docs) != 1 || !docs[0].Is(source.Object) {
		return fail("the frontmatter must hold keys, such as name and description")
	}
	return docs[0], body, nil
}

func quoteIfInvalid(entry string) string {
	if _, err := source.ParseYAML(entry); err == nil {
		return entry
	}
	m := plainValue.FindStringSubmatch(entry)
	return m[1] + ": '" + strings.ReplaceAll(strings.TrimSpace(m[2]), "'", "''") + "'"
}
