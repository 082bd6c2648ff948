package importers

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/source"
)

// Suite is a case file, which need not exist yet, that cases are added to.
type Suite struct {
	Path  string
	Cases []*datasets.Case // those that it had when it was opened
	text  string
}

// OpenSuite reads the case file at path, whose extension gives its format. A file with mistakes
// is refused, as there would be no telling which cases it has.
func OpenSuite(path string) (*Suite, error) {
	if !slices.Contains([]string{".yaml", ".yml", ".json", ".jsonl", ".ndjson"}, source.Ext(path)) {
		return nil, fmt.Errorf("%s: cases are written as .yaml, .json or .jsonl", path)
	}
	s := &Suite{Path: path}
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s, nil
	}
	if s.text, err = source.ReadText(path); err != nil {
		return nil, err
	}
	for _, err = range source.Items(path, s.text) {
		if err == nil {
			s.Cases, err = datasets.Parse(path, s.text, datasets.Options{Lenient: true})
		}
		break // a file with no entries yet is no mistake here
	}
	if err != nil {
		return nil, fmt.Errorf("%w\n%s was left as it is", err, path)
	}
	return s, nil
}

// Append adds the cases whose ids are new to the case file at path, and returns how many it added.
func Append(path string, cases []*datasets.Case) (added int, err error) {
	s, err := OpenSuite(path)
	if err != nil {
		return 0, err
	}
	taken := map[string]bool{}
	for _, c := range s.Cases {
		taken[c.ID] = true
	}
	return s.Append(func(yield func(*datasets.Case, error) bool) {
		for _, c := range cases {
			id := cmp.Or(c.ID, c.DefaultID())
			if !taken[id] && !yield(c, nil) {
				return
			}
			taken[id] = true
		}
	})
}

// Append writes the cases after the file's own text, which is kept with its comments. The file is
// replaced in one step, and not at all if there is an error or nothing to add.
func (s *Suite) Append(cases iter.Seq2[*datasets.Case, error]) (added int, err error) {
	head, between, tail, err := s.frame()
	if err != nil {
		return 0, err
	}
	err = source.WriteAtomic(s.Path, func(w io.Writer) error {
		for c, err := range cases {
			var entry []byte
			if err == nil {
				entry, err = s.encode(c)
			}
			if err == nil {
				_, err = fmt.Fprintf(w, "%s%s", head, entry)
			}
			if err != nil {
				return err
			}
			head = between
			added++
		}
		if added == 0 {
			return errUnchanged
		}
		_, err := io.WriteString(w, tail)
		return err
	})
	if errors.Is(err, errUnchanged) {
		return 0, nil
	}
	return added, err
}

var errUnchanged = errors.New("nothing to add")

func (s *Suite) isYAML() bool { return strings.HasPrefix(source.Ext(s.Path), ".y") }

func (s *Suite) encode(c *datasets.Case) ([]byte, error) {
	if s.isYAML() {
		return YAML(c)
	}
	return source.Encode(c), nil
}

// frame returns the text before, between and after the new entries.
func (s *Suite) frame() (head, between, tail string, err error) {
	head, trimmed := s.text, strings.TrimSpace(s.text)
	if head != "" && !strings.HasSuffix(head, "\n") {
		head += "\n"
	}
	switch {
	case s.isYAML() && trimmed == "":
		return "", "\n", "", nil
	case s.isYAML() && continuesList(head):
		return head + "\n", "\n", "", nil
	case s.isYAML():
		return head + "---\n", "\n", "", nil
	case strings.HasPrefix(trimmed, "["):
		if head = strings.TrimSpace(strings.TrimSuffix(trimmed, "]")); head != "[" {
			head += ","
		}
		return head + "\n", ",\n", "\n]\n", nil
	case source.Ext(s.Path) != ".json":
		return head, "\n", "\n", nil
	case trimmed == "":
		return "[\n", ",\n", "\n]\n", nil
	}
	return "", "", "", fmt.Errorf("%s is not a plain list, so cases cannot be added to it; write them to another file", s.Path)
}

// continuesList reports whether an unindented entry may follow the YAML text in the same document.
func continuesList(text string) bool {
	list := true
	for line := range strings.Lines(text) {
		switch content := strings.TrimSpace(line); {
		case content == "" || content[0] == '#':
		case strings.HasPrefix(line, "---"):
			list = content == "---"
		case line[0] != ' ' && line[0] != '-', line[0] == ' ' && !strings.Contains("\n"+text, "\n- "):
			list = false
		}
	}
	return list
}
