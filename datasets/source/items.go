package source

import (
	"iter"
	"path/filepath"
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
		switch Ext(path) {
		case ".json", ".jsonl", ".ndjson", ".snap":
			jsonItems(text, placed)
		default:
			yamlItems(text, placed)
		}
	}
}
