package bfcl

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets"
	"skilleval/datasets/importers"
)

// Any questions and answers are refused, or give cases that load.
func FuzzRead(f *testing.F) {
	const function = `"function":[{"name":"area","description":"Area.","parameters":{"type":"dict","properties":{"side":{"type":"integer"},"unit":{"type":"string"}}}}]}`
	f.Add(`{"id":"simple_0","question":[[{"role":"user","content":"Side 2?"}]],`+function, `{"id":"simple_0","ground_truth":[{"area":{"side":[2],"unit":["m",""]}}]}`)
	f.Add(`{"id":"parallel_0","question":"Sides 2, 3?",`+function, `{"id":"parallel_0","ground_truth":{"area_1":{"side":[2]},"area_2":{"side":[3]}}}`)
	f.Fuzz(func(t *testing.T, questions, answers string) {
		g, dir := NewWithT(t), t.TempDir()
		q, a, out := filepath.Join(dir, "q.json"), filepath.Join(dir, "a.json"), filepath.Join(dir, "cases.jsonl")
		g.Expect(os.WriteFile(q, []byte(questions), 0o600)).To(Succeed())
		g.Expect(os.WriteFile(a, []byte(answers), 0o600)).To(Succeed())
		if cases, err := Read(q, a); err == nil && len(cases) > 0 {
			added, err := importers.Append(out, cases)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(datasets.Load([]string{out}, datasets.Options{Lenient: true})).To(HaveLen(added))
		}
	})
}
