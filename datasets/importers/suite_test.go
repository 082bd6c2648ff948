package importers

import (
	"encoding/json"
	"math/rand"
	"os"
	"strings"
	"testing"
	"testing/quick"

	. "github.com/onsi/gomega"

	"skilleval/datasets"
	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

func TestWrittenCasesLoadWithTheSameMeaning(t *testing.T) {
	pieces := []string{"02134", "1e3", "null", "~", "true", "no", "2026-01-02", " ", "\n", "\n- ", "\t", "\r", "#x", ": ", "?", "*a", " &a ", "<<", "'", `"`, "[", ",", "中文", "😀", "\u2028", "\u0085", "\x00", "\ufeff", "---", "a"}
	text := func(picks []uint8) (s string) {
		for _, p := range picks[:len(picks)%5] {
			s += pieces[int(p)%len(pieces)]
		}
		return s
	}
	property := func(a, b []uint8) bool {
		value := source.Encode(map[string]any{text(a): text(b), "list": []any{text(a), json.Number("12345678901234567890123"), json.Number("1.10"), nil}})
		c := &datasets.Case{
			Request: "x" + text(a) + "x", Skill: datasets.Names{"s"}, Args: value, Results: map[string]json.RawMessage{"s": source.Encode(text(b))},
			History: []chat.Message{
				{Role: chat.Assistant, Content: text(b), Calls: []chat.Call{{ID: "hist00001", Name: "s", Args: string(value)}}},
				{Role: chat.Tool, CallID: "hist00001", Content: text(a)},
			},
		}
		entry, err := YAML(c)
		loaded, loadErr := datasets.Parse("c.yaml", string(entry), datasets.Options{Lenient: true})
		if err != nil || loadErr != nil || loaded[0].Digest() != c.Digest() {
			t.Log(err, loadErr, string(entry))
			return false
		}
		return true
	}
	NewWithT(t).Expect(quick.Check(property, &quick.Config{MaxCount: 3000, Rand: rand.New(rand.NewSource(1))})).To(Succeed())
}

func TestAppendKeepsWhatIsThere(t *testing.T) {
	old := `{"id": "old", "request": "Hi", "skill": "none"}`
	for _, layout := range [][2]string{
		{"a.yaml", "# mine\n- " + old + " # checked"}, {"a.yaml", "cases:\n  - " + old + "\n"}, {"a.yaml", "  - " + old + "\n"},
		{"a.yaml", "[" + old + "]\n"}, {"a.json", "[" + old + "]\n"}, {"a.jsonl", old},
	} {
		g, path := NewWithT(t), file(t, layout[0], layout[1])
		cases := []*datasets.Case{{ID: "old", Request: "Other", Skill: datasets.Names{"s"}}, {ID: "new", Request: "Bye", Skill: datasets.Names{"s"}}}
		g.Expect(Append(path, cases)).To(Equal(1))
		g.Expect(Append(path, cases)).To(Equal(0))
		g.Expect(os.ReadFile(path)).To(HavePrefix(strings.TrimSuffix(layout[1], "]\n")))
		g.Expect(datasets.Load([]string{path}, datasets.Options{Lenient: true})).To(HaveExactElements(HaveField("Request", "Hi"), HaveField("ID", "new")))
	}
}
