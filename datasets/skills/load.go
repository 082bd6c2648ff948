package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skilleval/datasets/source"
)

// Load reads the library in a file or a folder. Its error is a source.Problems that holds every
// mistake; the library then has the skills that could be read.
func Load(path string) (*Library, error) {
	var r reader
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		r.folder(path)
	case source.Ext(path) == ".md":
		r.markdown(path)
	default:
		r.file = path
		if root, err := readTree(path); err != nil {
			r.problems = append(r.problems, source.AsProblem(path, err))
		} else {
			r.definitions(root)
		}
	}
	if len(r.skills) == 0 && len(r.problems) == 0 {
		r.problems.Add(source.Pos{File: path}, "no skills found; expected SKILL.md folders, or tool definitions in JSON or YAML")
	}
	return r.finish()
}

// readTree returns a file's top-level entries as one list.
func readTree(path string) (*source.Node, error) {
	text, err := source.ReadText(path)
	if err != nil {
		return nil, err
	}
	root := &source.Node{Kind: source.List, Line: 1}
	for item, err := range source.Items(path, text) {
		if err != nil {
			return nil, err
		}
		root.Items = append(root.Items, item)
	}
	return root, nil
}

var (
	skippedFolders = []string{".git", "node_modules", ".skilleval", ".venv", "__pycache__", "__MACOSX"}
	// Folders whose data files are not skills, though a SKILL.md in them is one.
	dataFolders = []string{"evals", "tests", ".github", ".claude-plugin", ".vscode"}
	// Files that have a name and a description without being skills.
	otherManifests = []string{"package.json", "package-lock.json", "composer.json", "plugin.json", "marketplace.json", "action.yml", "action.yaml", "skilleval.yaml", "schema.json"}
	dataExtensions = []string{".json", ".jsonl", ".yaml", ".yml", ".snap"}
)

func isSkillFile(name string) bool { return strings.EqualFold(name, "SKILL.md") }

// folder reads every SKILL.md below root, and the definition files outside the skills' folders.
func (r *reader) folder(root string) {
	var files []string
	r.walk(root, false, map[string]bool{}, &files)
	mixed := len(r.skills) > 0
	var passedOver []string
	for _, path := range files {
		r.file = path
		tree, err := readTree(path)
		switch before := len(r.skills); {
		case err != nil && !mixed:
			r.problems = append(r.problems, source.AsProblem(path, err))
		case err != nil:
			r.notes = append(r.notes, "not read as skills: "+err.Error())
		case len(tree.Items) == 1 && tree.Items[0].IsReport():
		case holdsSkills(tree) || !mixed && isPlainMap(tree):
			r.definitions(tree)
			if len(r.skills) == before+1 && r.skills[before].Input == nil {
				r.schemaFile(r.skills[before], filepath.Dir(path))
			}
		default:
			passedOver = append(passedOver, path)
		}
	}
	if n := len(passedOver); n > 0 {
		note := "not read, as they hold no skill definitions: " + strings.Join(passedOver[:min(n, 5)], ", ")
		if n > 5 {
			note += fmt.Sprintf(" and %d more", n-5)
		}
		r.notes = append(r.notes, note)
	}
}

// holdsSkills reports whether a file was meant as definitions, even if they are faulty.
func holdsSkills(n *source.Node) bool {
	if n.Is(source.List) {
		return slices.ContainsFunc(n.Items, holdsSkills)
	}
	if n.Get("request", "query", "prompt", "skilleval") != nil && n.Get("description") == nil {
		return false // a case, or the first line of a run file
	}
	return isDefinition(n) || unwrap(n) != nil || n.Get(inputKeys...) != nil ||
		slices.ContainsFunc(n.Each(), func(m *source.Node) bool { return m.Get("description").Scalar() && m.Get(inputKeys...) != nil })
}

// isPlainMap recognises {name: description}, whose values, unlike those of settings, are prose.
func isPlainMap(tree *source.Node) bool {
	if len(tree.Items) != 1 || !tree.Items[0].Is(source.Object) || tree.Items[0].Get("request", "query") != nil {
		return false
	}
	return !slices.ContainsFunc(tree.Items[0].Items, func(m *source.Node) bool {
		prose := m.Is(source.String) && strings.ContainsFunc(m.Text, func(c rune) bool { return c == ' ' || c > 0x2e80 })
		return !prose && !m.Get("description").Scalar()
	})
}

// walk follows symbolic links, and enters each real folder once.
func (r *reader) walk(dir string, skipData bool, seen map[string]bool, files *[]string) {
	target, err := filepath.Abs(dir)
	if err == nil {
		target, err = filepath.EvalSymlinks(target)
	}
	if seen[target] && err == nil {
		return
	}
	seen[target] = true
	entries, err := os.ReadDir(dir)
	if err != nil {
		r.problems = append(r.problems, source.AsProblem(dir, err))
		return
	}
	if filepath.Base(dir) == "skilleval" && len(seen) > 1 && slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == "action.yml" }) {
		return // our own source, kept in the repository for CI, whose example is not the user's
	}
	skipData = skipData || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return isSkillFile(e.Name()) })
	for _, e := range entries {
		path, isDir := filepath.Join(dir, e.Name()), e.IsDir()
		if e.Type()&os.ModeSymlink != 0 {
			info, err := os.Stat(path)
			if err != nil && !isSkillFile(e.Name()) {
				r.notes = append(r.notes, path+": not read, as the link leads nowhere")
				continue
			}
			isDir = err == nil && info.IsDir()
		}
		switch {
		case isDir && !slices.Contains(skippedFolders, e.Name()):
			r.walk(path, skipData || slices.Contains(dataFolders, e.Name()), seen, files)
		case isDir:
		case isSkillFile(e.Name()):
			r.markdown(path)
		case !skipData && e.Name()[0] != '.' && slices.Contains(dataExtensions, source.Ext(path)) && !slices.Contains(otherManifests, e.Name()):
			*files = append(*files, path)
		}
	}
}
