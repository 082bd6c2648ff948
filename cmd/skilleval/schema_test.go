package main

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/fixtures"
)

func TestEditorSchemas(t *testing.T) {
	g := NewWithT(t)
	check := func(which, yaml string) error {
		printed, _ := skilleval(t, "schema", which)
		schema, err := skills.Compile([]byte(printed.Raw))
		g.Expect(err).NotTo(HaveOccurred())
		docs, err := source.ParseYAML(yaml)
		g.Expect(err).NotTo(HaveOccurred())
		return schema.Check(docs[0])
	}
	example, err := fixtures.Files.ReadFile("example/cases.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(check("cases", string(example))).To(Succeed())
	g.Expect(check("cases", "- {request: a, skil: b}")).NotTo(Succeed())
	g.Expect(check("cases", "- {request: a, skill: b, args: {x: {$approx: no}}}")).NotTo(Succeed())
	g.Expect(check("config", "{cases: a, top-k: 3, min: {routing: 85%}, models: {m: {extra: {a: 1}, price: {input: 1, output: 2}}}}")).To(Succeed())
	g.Expect(check("config", "{models: {m: {prize: 1}}}")).NotTo(Succeed())

	printed, _ := skilleval(t, "schema", "cases")
	g.Expect(slices.Collect(maps.Keys(printed.Get("$defs.case.properties").Map()))).To(ConsistOf(datasets.CaseKeys))
	g.Expect(slices.Collect(maps.Keys(printed.Get("$defs.expected.properties").Map()))).To(ConsistOf(datasets.Matchers))
}
