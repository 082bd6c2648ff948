package importers

import (
	"encoding/json"
	"slices"
	"strings"

	"skilleval/datasets/source"
)

// named holds the values that a label gave away anywhere in the logs, with their stand-ins. A log
// of separate calls can hold a bare password in one record, and name it only in a later one.
type named map[string][]string

const (
	mostNamed = 200_000
	// A short or plain word, such as "test", is masked only in the conversation that labels it.
	leastNamed = 6
)

func (n named) add(pairs [][2]string) {
	for _, pair := range pairs {
		value, standIn := pair[0], pair[1]
		distinctive := len(value) >= leastNamed && strings.ContainsAny(value, "0123456789@!#$%")
		if distinctive && len(value) <= nearby && len(n) < mostNamed && len(n[value]) < 8 && !slices.Contains(n[value], standIn) {
			n[strings.Clone(value)] = append(n[value], standIn)
		}
	}
}

// mask replaces the named values that are still in a turn.
func (n named) mask(t *Turn) {
	if len(n) == 0 {
		return
	}
	root, changed := source.FromJSON(source.Encode(t)), false
	found := map[string]bool{}
	var search func(*source.Node)
	search = func(node *source.Node) {
		for _, item := range node.Each() {
			search(item)
		}
		if node.Is(source.String) {
			rewrite(node.Text, inSecret, func(_, run, _ string) string {
				if word := strings.Trim(run, ".*"); n[word] != nil {
					found[word] = true
				}
				return run
			})
		}
	}
	search(root)
	var used []string
	for word := range found {
		// The turn's own stand-in, if it has one, keeps its request and its arguments in step.
		own := slices.IndexFunc(n[word], func(standIn string) bool { return slices.Contains(t.StandIns, standIn) })
		standIn := n[word][max(0, own)]
		changed, used = replaceInValues(root, word, standIn) || changed, append(used, standIn)
	}
	if changed && json.Unmarshal(root.JSON(), t) == nil {
		t.StandIns = append(t.StandIns, used...)
	}
}
