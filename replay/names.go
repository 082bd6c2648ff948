package replay

import (
	"regexp"
	"strings"
	"unicode"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

const maxName = 64

var illegal = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// wireName returns a name that every API accepts. One that needs no change keeps its place; for
// the others taken reports a clash.
func wireName(name string, taken func(string) bool) string {
	wire := illegal.ReplaceAllString(name, "_")
	if wire == name && len(name) <= maxName {
		return name
	}
	if !losesWords(name) && !taken(wire) {
		return wire
	}
	stem := strings.Trim(wire, "_")
	if stem == "" {
		stem = "skill"
	}
	return stem[:min(len(stem), maxName-9)] + "_" + source.Digest(name)[:8]
}

// losesWords reports whether mapping a name takes away something that a model could read.
func losesWords(name string) bool {
	return len(name) > maxName || strings.ContainsFunc(name, func(c rune) bool { return c > unicode.MaxASCII })
}

// wireNames maps each skill's name to the one under which it is offered as a tool.
func wireNames(library *skills.Library) map[string]string {
	names, used := make(map[string]string, len(library.All())), map[string]bool{}
	for _, s := range library.All() {
		wire := wireName(s.Name, func(w string) bool { return used[w] || library.Get(w) != nil })
		names[s.Name], used[wire] = wire, true
	}
	return names
}
