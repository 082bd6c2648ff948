package source

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"skilleval/internal/property"
)

func all(name, text string) (items []*Node, err error) {
	for n, err := range Items(name, text) {
		if err != nil {
			return nil, err
		}
		items = append(items, n)
	}
	return items, nil
}

func TestJSONAndYAMLReadTheSameValue(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		text := "[" + property.JSON(3).Draw(t, "value") + "]"
		fromJSON, err := ParseJSON(text)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(string(fromJSON.JSON())).To(Equal(text))
		fromYAML, err := ParseYAML(text)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(string(fromYAML[0].JSON())).To(Equal(text))
	})
}

func TestLongListsKeepTheirLines(t *testing.T) {
	g := NewWithT(t)
	const n = 6000
	// The quoted text has lines that look like the start of an item.
	for name, text := range map[string]string{
		"a.yaml":  strings.Repeat("- a: one\n  b: two and some more\n", n),
		"b.yaml":  strings.Repeat("- a: \"one and some more\n- two\"\n", n),
		"c.yaml":  "- a: &first one\n\n" + strings.Repeat("- a: *first\n  b: two and some more\n", n-1),
		"d.json":  "[" + strings.Repeat("{\"a\":\n\"one\"},\n", n-1) + `{"a":"one"}]`,
		"e.jsonl": strings.Repeat("{\"a\":\"one\"}\n\n", n),
	} {
		items, err := all(name, text)
		g.Expect(err).NotTo(HaveOccurred(), name)
		g.Expect(len(items)).To(Equal(n), name)
		g.Expect(items[n-1].Line).To(Equal(2*n-1), name)
		g.Expect(items[n-1].Get("a").Str()).To(HavePrefix("one"), name)
	}
}

func TestFaultsAreRefusedWithTheirPlace(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for _, c := range [][3]string{
		{"x.yaml", "a: 1\na: 2", `x.yaml:2: the key "a" is given twice`},
		{"x.json", "{\"a\":1,\n\"a\":2}", `x.json:2: the key "a" is given twice`},
		{"x.json", "[\n{\"a\":1},\n]", "x.json:3: invalid JSON"},
		{"x.jsonl", "{}\n{}\n{", "x.jsonl:3: invalid JSON"},
		{"x.yaml", "a: 1\nb: Use when: x", "x.yaml:2: invalid YAML.*in quotes"},
		{"x.yaml", bomb, "aliases expand past the limit"},
		{"x.yaml", "a: &a [*a]", "refer to themselves"},
		{"x.json", strings.Repeat("[", 500) + strings.Repeat("]", 500), "nested deeper than the limit"},
		{"x.json", strings.Repeat("[", 1<<20), "exceeded max depth"},
		{"x.yaml", strings.Repeat("[", 1<<20), "exceeded max depth"},
	} {
		_, err := all(c[0], c[1])
		NewWithT(t).Expect(err).To(MatchError(MatchRegexp(c[2])))
	}
}

func TestReadText(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "file")
	read := func(content string) (string, error) {
		g.Expect(os.WriteFile(path, []byte(content), 0o600)).To(Succeed())
		return ReadText(path)
	}
	for _, content := range []string{"中\na", "\xef\xbb\xbf中\r\na", "\xff\xfe\x2d\x4e\r\x00\n\x00a\x00", "\xfe\xff\x4e\x2d\x00\n\x00a"} {
		g.Expect(read(content)).To(Equal("中\na"))
	}
	for _, content := range []string{"ok\n\xd6\xd0\xce\xc4", "\xef\xbb\xbfok\ncaf\xe9 x"} {
		_, err := read(content)
		g.Expect(err).To(MatchError(ContainSubstring("file:2: the text is not UTF-8")))
	}
	g.Expect(os.Truncate(path, MaxFileSize+1)).To(Succeed())
	_, err := ReadText(path)
	g.Expect(err).To(MatchError(ContainSubstring("larger than the limit")))
}

func FuzzItems(f *testing.F) {
	f.Add("- a: &x {b: [1, 02, ~]}\n- <<: *x\n---\nc: |\n  d", true)
	f.Add("{\"a\":[1.0,\"\\ud83d\"]}\n{}", false)
	f.Fuzz(func(t *testing.T, text string, yaml bool) {
		items, _ := all(map[bool]string{true: "x.yaml", false: "x.json"}[yaml], strings.ToValidUTF8(text, ""))
		for _, n := range items {
			if again, err := ParseJSON(string(n.JSON())); err != nil || again.Canonical() != n.Canonical() {
				t.Fatalf("%s does not read back: %v", n.JSON(), err)
			}
		}
	})
}
