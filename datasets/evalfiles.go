package datasets

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// Discover lists the eval files that skill authors keep beside their skills: evals/*.json and
// tests/test_cases.json.
func Discover(library *skills.Library) []string {
	var files []string
	seen := map[string]bool{}
	for _, s := range library.All() {
		dir := filepath.Dir(s.File)
		if s.File == "" || seen[dir] {
			continue
		}
		seen[dir] = true
		for _, folder := range []string{"evals", "tests"} {
			entries, _ := os.ReadDir(filepath.Join(dir, folder))
			for _, e := range entries {
				name := strings.ToLower(e.Name())
				stem := strings.TrimSuffix(name, filepath.Ext(name))
				known := slices.Contains([]string{"evals", "cases", "test_cases"}, stem) || strings.Contains(stem, "trigger") || strings.Contains(stem, "queries")
				if known && !strings.Contains(stem, "result") && slices.Contains(caseExtensions, source.Ext(name)) {
					files = append(files, filepath.Join(dir, folder, e.Name()))
				}
			}
		}
	}
	return files
}

// entry reads a case in any format, or a wrapper around a list of them.
func (r *reader) entry(n *source.Node, subject string) {
	switch list := n.Get("cases", "test_cases", "evals", "queries"); {
	case n.IsReport():
	case list.Is(source.List):
		for _, item := range list.Items {
			r.entry(item, cmp.Or(n.Get("skill_name").Str(), subject))
		}
	case n.Get("should_trigger") != nil:
		r.trigger(n, subject)
	case n.Get("prompt") != nil && n.Get("skill", "tool", "calls", "never") == nil:
		r.skillEval(n, subject)
	default:
		r.testCase(n)
	}
}

// trigger reads {query, should_trigger}, where false means "not this skill", not "no skill".
func (r *reader) trigger(n *source.Node, subject string) {
	c, name := r.authored(n, subject)
	should, ok := n.Get("should_trigger").Truth()
	switch {
	case !ok:
		r.fail(n.Get("should_trigger"), "should_trigger must be true or false")
	case should:
		c.Skill = Names{name}
	default:
		c.Never = []string{name}
	}
	// Authors reuse a query across skills, so the id holds the skill.
	c.ID, c.Tags = "", []string{"trigger"}
	r.prefixes[c] = name + "/"
}

// skillEval reads an entry of evals.json: its prompt routes to its skill, and its checks are rubrics.
func (r *reader) skillEval(n *source.Node, subject string) {
	c, name := r.authored(n, subject)
	c.Skill, c.Tags = Names{name}, []string{"evals"}
	if id := n.Get("id").Str(); id != "" {
		c.ID = name + "/" + id
	} else {
		r.prefixes[c] = name + "/"
	}
	for _, check := range n.Get("assertions", "expectations").Each() {
		if text := cmp.Or(check.Str(), check.Get("text", "description", "check", "name").Str(), string(check.JSON())); text != "" {
			c.Rubrics = append(c.Rubrics, text)
		}
	}
	if expected := n.Get("expected_output").Str(); len(c.Rubrics) == 0 && expected != "" {
		c.Rubrics = []string{expected}
	}
}

// authored starts a case from a skill author's file, and works out which skill it is about.
func (r *reader) authored(n *source.Node, subject string) (*Case, string) {
	c := &Case{Pos: source.Pos{File: r.file, Line: n.Line}}
	r.cases = append(r.cases, c)
	if request := n.Get("query", "prompt"); request != nil {
		c.Request = r.text(request)
	}
	if c.Request == "" {
		r.fail(n, "the entry has no query or prompt")
	}
	subject = cmp.Or(n.Get("skill_name").Str(), subject)
	if r.Library.Get(subject) != nil {
		return c, subject
	}
	// Skills get renamed and their eval files do not, so the folder outranks an unknown name.
	if owner := r.ownerOfFile(); owner != "" {
		return c, owner
	}
	if subject == "" {
		r.fail(n, `cannot tell which skill this is about; keep the file in the skill's folder, or give "skill_name" or "skill"`)
	} else {
		r.knownSkill(c, n, subject)
	}
	return c, subject
}

// ownerOfFile names the skill in whose folder the current file lies, or the library's only skill.
func (r *reader) ownerOfFile() string {
	if len(r.Library.All()) == 1 {
		return r.Library.Skills[0].Name
	}
	if r.owners == nil {
		r.owners = map[string][]string{}
		for _, s := range slices.Concat(r.Library.All(), r.Former.All()) {
			if dir, _ := filepath.Abs(filepath.Dir(s.File)); !slices.Contains(r.owners[dir], s.Name) {
				r.owners[dir] = append(r.owners[dir], s.Name)
			}
		}
	}
	dir, _ := filepath.Abs(filepath.Dir(r.file))
	for _, folder := range []string{dir, filepath.Dir(dir)} {
		if names := r.owners[folder]; len(names) == 1 {
			return names[0]
		}
	}
	return ""
}
