package datasets

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// Options says what cases are checked against.
type Options struct {
	Library *skills.Library
	// Former holds skills that cases may still name although Library lacks them, as when a
	// gate tests the removal of a skill.
	Former *skills.Library
	// Lenient accepts any skill name, for reading cases with no library at hand.
	Lenient bool
	// Warn, if set, is told what was passed over.
	Warn func(string)
}

var caseExtensions = []string{".yaml", ".yml", ".json", ".jsonl", ".ndjson", ".csv", ".tsv"}

func newReader(o Options) *reader {
	return &reader{Options: o, owned: map[string]*skills.Library{}, hints: map[string]string{}, prefixes: map[*Case]string{}}
}

// Load reads the cases in files and folders. Its error is a source.Problems that holds every
// mistake; the cases that could be read are returned with it.
func Load(paths []string, o Options) ([]*Case, error) {
	r := newReader(o)
	for _, path := range paths {
		for _, file := range r.files(path) {
			text, err := source.ReadText(file)
			if r.report(err); err == nil {
				r.read(file, text)
			}
		}
	}
	return r.finish(strings.Join(paths, ", "))
}

// Parse reads cases from text, in the format that the extension of name gives.
func Parse(name, text string, o Options) ([]*Case, error) {
	r := newReader(o)
	r.read(name, text)
	return r.finish(name)
}

// Check puts cases that were built in Go through the checks of a case file, and returns
// copies with their ids filled in.
func Check(cases []*Case, o Options) ([]*Case, error) {
	r := newReader(o)
	r.file = "case"
	for i, c := range cases {
		text, err := json.Marshal(c)
		var n *source.Node
		if err == nil {
			n, err = source.ParseJSON(string(text))
		}
		if err != nil {
			r.problems.Add(source.Pos{File: r.file, Line: i + 1}, "%v", err)
			continue
		}
		placeAt(n, i+1)
		r.testCase(n)
	}
	return r.finish("cases")
}

func (r *reader) report(err error) {
	if many, ok := errors.AsType[source.Problems](err); ok {
		r.problems = append(r.problems, many...)
	} else if err != nil {
		r.problems = append(r.problems, source.AsProblem(r.file, err))
	}
}

// files lists the case files at path. In a folder, run files and the config are not cases.
func (r *reader) files(path string) []string {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return []string{path}
	}
	var files []string
	r.file = path
	r.report(filepath.WalkDir(path+string(filepath.Separator), func(file string, e fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := strings.HasPrefix(e.Name(), ".") || strings.HasPrefix(e.Name(), "~$") || e.Name() == "node_modules"
		switch file = filepath.Clean(file); {
		case hidden && e.IsDir() && file != filepath.Clean(path):
			return fs.SkipDir
		case hidden || e.IsDir() || e.Name() == "skilleval.yaml" || e.Name() == "schema.json":
		case slices.Contains(caseExtensions, source.Ext(file)) && !IsRunFile(file):
			files = append(files, file)
		}
		return nil
	}))
	return files
}

// RunFileStart is how every run file begins.
const RunFileStart = `{"skilleval":`

// IsRunFile reports whether the file at path starts as a run file does.
func IsRunFile(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	start := make([]byte, len(RunFileStart))
	n, _ := f.Read(start)
	return string(start[:n]) == RunFileStart
}

func (r *reader) read(file, text string) {
	r.file = file
	switch ext := source.Ext(file); {
	case strings.HasPrefix(text, RunFileStart):
		r.problems.Add(source.Pos{File: file}, "this is a run file, not a case file")
	case ext == ".csv" || ext == ".tsv":
		r.spreadsheet(text)
	default:
		for n, err := range source.Items(file, source.Unwrap(file, text, "cases")) {
			if r.report(err); err == nil {
				r.entry(n, "")
			}
		}
	}
}

// finish gives each case an id of its own.
func (r *reader) finish(origin string) ([]*Case, error) {
	taken := make(map[string]*Case, len(r.cases))
	for _, c := range r.cases {
		if other := taken[c.ID]; other != nil {
			r.problems.Add(c.Pos, "the id %q is also used at %s", c.ID, other.Pos)
		} else if c.ID != "" {
			taken[c.ID] = c
		}
	}
	repeats := map[string]int{}
	for _, c := range r.cases {
		if c.ID != "" {
			continue
		}
		id := r.prefixes[c] + c.DefaultID()
		for c.ID = id; taken[c.ID] != nil; {
			repeats[id]++
			c.ID = fmt.Sprintf("%s-%d", id, repeats[id]+1)
		}
		taken[c.ID] = c
	}
	if len(r.cases) == 0 && len(r.problems) == 0 {
		r.problems.Add(source.Pos{File: origin}, "no cases found")
	}
	return r.cases, r.problems.Err()
}

// Select keeps the cases that have one of the tags, if any are given, and one of the ids, if any
// are given. A tag or id that no case has is an error, and so is an empty selection.
func Select(cases []*Case, tags, ids []string) ([]*Case, error) {
	if len(tags)+len(ids) == 0 {
		return cases, nil
	}
	var kept []*Case
	var allTags, allIDs []string
	for _, c := range cases {
		allTags, allIDs = append(allTags, c.Tags...), append(allIDs, c.ID)
		tagged := slices.ContainsFunc(tags, func(tag string) bool { return slices.Contains(c.Tags, tag) })
		if (tagged || len(tags) == 0) && (len(ids) == 0 || slices.Contains(ids, c.ID)) {
			kept = append(kept, c)
		}
	}
	var problems source.Problems
	missing := func(what string, wanted, all []string) {
		for _, word := range wanted {
			if !slices.Contains(all, word) {
				problems.Add(source.Pos{}, "no case has the %s %q%s", what, word, source.Suggest(word, all))
			}
		}
	}
	missing("tag", tags, allTags)
	missing("id", ids, allIDs)
	if len(kept) == 0 && len(problems) == 0 {
		problems.Add(source.Pos{}, "no case has both one of those tags and one of those ids")
	}
	return kept, problems.Err()
}
