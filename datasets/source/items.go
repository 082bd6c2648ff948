package source

import (
	"encoding/json"
	"iter"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Ext returns a file's extension in lower case.
func Ext(path string) string { return strings.ToLower(filepath.Ext(path)) }

// Items yields the entries of a JSON, JSON Lines or YAML file: each element of a top-level list,
// or else each top-level value. A long list is never held in memory whole. Errors are Problems.
func Items(path, text string) iter.Seq2[*Node, error] {
	return func(yield func(*Node, error) bool) {
		placed := func(n *Node, err error) bool {
			if err != nil {
				return yield(nil, AsProblem(path, err))
			}
			return yield(n, nil)
		}
		if isJSON(path) {
			jsonItems(text, placed)
		} else {
			yamlItems(text, placed)
		}
	}
}

func isJSON(path string) bool {
	return slices.Contains([]string{".json", ".jsonl", ".ndjson", ".snap"}, Ext(path))
}

// Unwrap returns the list of a file that holds nothing else under its one key, on the same lines,
// so that Items can read it a part at a time. It returns any other text as it is.
func Unwrap(path, text, key string) string {
	if isJSON(path) {
		opening := regexp.MustCompile(`\A\s*\{\s*"` + key + `"\s*:`).FindString(text)
		list, closed := strings.CutSuffix(strings.TrimRight(text[len(opening):], " \t\n"), "}")
		if opening == "" || !closed || !strings.HasPrefix(strings.TrimSpace(list), "[") || !json.Valid([]byte(list)) {
			return text
		}
		return strings.Repeat("\n", strings.Count(opening, "\n")) + list
	}
	opening := regexp.MustCompile(`\A(?: *(?:#.*)?\n)*` + key + `: *\n`).FindString(text)
	list := text[len(opening):]
	if opening == "" || !firstItem.MatchString(list) {
		return text
	}
	for line := range strings.Lines(list) {
		if !strings.ContainsAny(line[:1], " #\n") && !strings.HasPrefix(line, "- ") {
			return text
		}
	}
	return strings.Repeat("\n", strings.Count(opening, "\n")) + list
}
