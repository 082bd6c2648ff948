package match_test

import (
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/internal/property"
	"skilleval/scorers/match"
)

func TestMatchers(t *testing.T) {
	schema, err := skills.Compile([]byte(`{"$defs":{"text":{"type":"string"}},"properties":{
		"s":{"type":"string"},"n":{"type":"number"},"ref":{"$ref":"#/$defs/text"},"list":{"items":{"type":"string"}},
		"either":{"anyOf":[{"type":"string"},{"type":"integer"}]}}}`))
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	for _, c := range []struct {
		want       string
		good, poor []string
	}{
		{`v: 5`, []string{`{"v":5.0}`, `{"v":0.5e1,"more":1}`}, []string{`{"v":"5"}`, `{"v":50}`, `{}`, `{"v":null}`, `{"v":true}`}},
		{`v: 12345678901234567890123`, []string{`{"v":12345678901234567890123}`}, []string{`{"v":12345678901234567890124}`}},
		{`v: {a: 1}`, []string{`{"v":{"a":1}}`}, []string{`{"v":{"a":1,"b":2}}`, `{"v":{}}`, `{"v":[1]}`}},
		{`v: [1, 2]`, []string{`{"v":[1,2]}`}, []string{`{"v":[2,1]}`, `{"v":[1,2,3]}`}},
		{`v: null`, []string{`{"v":null}`}, []string{`{}`, `{"v":""}`}},
		{`s: 02134`, []string{`{"s":"02134"}`}, []string{`{"s":"2134"}`, `{"s":"1116"}`}},
		{`s: 2026-01-02`, []string{`{"s":"2026-01-02"}`}, []string{`{"s":"2026-01-02T00:00:00Z"}`}},
		{`s: 1.10`, []string{`{"s":"1.10"}`}, []string{`{"s":"1.1"}`}},
		{`{ref: 123e4, list: [7, true]}`, []string{`{"ref":"123e4","list":["7","true"]}`}, []string{`{"ref":"1230000","list":["7","true"]}`}},
		{`n: 007`, []string{`{"n":7}`}, []string{`{"n":70}`}},
		{`either: 5`, []string{`{"either":5}`}, []string{`{"either":"5"}`}},
		{`v: {$any_of: [a, {$regex: "^b"}]}`, []string{`{"v":"a"}`, `{"v":"bc"}`}, []string{`{"v":"cb"}`, `{}`}},
		{`v: {$contains: 破损}`, []string{`{"v":"商品破损了"}`, `{"v":["破损"]}`}, []string{`{"v":"完好"}`, `{}`, `{"v":["破损了"]}`}},
		{`v: {$contains: [a, b]}`, []string{`{"v":"b a"}`, `{"v":["c","b","a"]}`}, []string{`{"v":"a"}`}},
		{`v: {$approx: 108}`, []string{`{"v":108.004}`, `{"v":107.5}`}, []string{`{"v":107}`, `{"v":"108"}`}},
		{`v: {$approx: 1, $tolerance: 0.1}`, []string{`{"v":1.1}`}, []string{`{"v":1.11}`}},
		{`v: {$loose: "New York, NY"}`, []string{`{"v":"new-york ny"}`, `{"v":"ＮＥＷ　ＹＯＲＫ，ＮＹ。"}`}, []string{`{"v":"New York"}`}},
		{`v: {$loose: "1.5"}`, []string{`{"v":" 1.5 "}`}, []string{`{"v":"15"}`, `{"v":"-1.5"}`}},
		{`v: {$loose: "1/2"}`, []string{`{"v":"1/2."}`}, []string{`{"v":"12"}`}},
		{`v: {$loose: 2026-01-02}`, []string{`{"v":"2026/01/02"}`}, []string{`{"v":"2026/02/01"}`, `{"v":"2026-010-2"}`}},
		{`v: {$loose: 温度-5度}`, []string{`{"v":"温度 -5 度"}`}, []string{`{"v":"温度5度"}`}},
		{`v: {$loose: 10-20}`, []string{`{"v":"10 – 20"}`}, []string{`{"v":"1020"}`}},
		{`v: {$loose: "1,5"}`, []string{`{"v":"1, 5"}`}, []string{`{"v":"15"}`}},
		{`v: {$loose: "ORD-1,000 (555) 123-4567"}`, []string{`{"v":"ord 1000 5551234567"}`}, []string{`{"v":"ord 1.000 5551234567"}`}},
		{`s: True`, []string{`{"s":"True"}`}, []string{`{"s":"yes"}`}},
		{`v: {$loose: C++}`, []string{`{"v":"c++"}`}, []string{`{"v":"C"}`, `{"v":"C#"}`}},
		{`v: {$unordered: [{$any: true}, a]}`, []string{`{"v":["a","b"]}`}, []string{`{"v":["b","b"]}`, `{"v":["a"]}`}},
		{`v: {$optional: 1}`, []string{`{}`, `{"v":1}`}, []string{`{"v":2}`}},
		{`v: {$absent: true}`, []string{`{}`}, []string{`{"v":0}`}},
		{`v: {$not: {$contains: x}}`, []string{`{"v":"y"}`, `{}`}, []string{`{"v":"xy"}`}},
		{`v: {$schema: {type: integer, minimum: 3}}`, []string{`{"v":3}`}, []string{`{"v":2}`, `{}`}},
		{`v: {$equals: {$gt: 1}}`, []string{`{"v":{"$gt":1.0}}`}, []string{`{"v":{"$gt":2}}`}},
		{`$exactly: {v: 1}`, []string{`{"v":1}`}, []string{`{"v":1,"w":2}`}},
	} {
		t.Run(c.want, func(t *testing.T) {
			g := NewWithT(t)
			want, err := source.ParseYAML(c.want)
			g.Expect(err).NotTo(HaveOccurred())
			for _, got := range c.good {
				g.Expect(match.Matcher{Schema: schema}.Args(want[0], source.FromJSON([]byte(got)))).To(BeEmpty())
			}
			for _, got := range c.poor {
				g.Expect(match.Matcher{Schema: schema}.Args(want[0], source.FromJSON([]byte(got)))).To(ContainSubstring("expected"), got)
			}
		})
	}
}

func TestPropertiesOfMatching(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		a, b := property.JSON(3).Draw(t, "a"), property.JSON(3).Draw(t, "b")
		matches := func(want, got string) bool {
			return match.Matcher{}.Value(source.FromJSON([]byte(want)), source.FromJSON([]byte(got))) == ""
		}
		g.Expect(matches(a, source.FromJSON([]byte(a)).Canonical())).To(BeTrue())
		g.Expect(matches(a, b)).To(Equal(matches(b, a)))
		g.Expect(matches(a, b)).To(Equal(matches(`{"$equals":`+a+`}`, b)))
		g.Expect(matches(`{"$not":`+a+`}`, b)).NotTo(Equal(matches(a, b)))
		g.Expect(matches(`{"$any_of":[`+b+`,`+a+`]}`, a)).To(BeTrue())
		g.Expect(matches(`{"$unordered":[`+a+`,`+b+`]}`, `[`+b+`,`+a+`]`)).To(BeTrue())
	})
}

func TestPairFindsAsManyAsBruteForce(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		const size = 4
		fits := rapid.SliceOfN(rapid.Bool(), size*size, size*size).Draw(t, "fits")
		var best func(left, used int) int
		best = func(left, used int) int {
			if left == size {
				return 0
			}
			most := best(left+1, used)
			for right := range size {
				if fits[left*size+right] && used&(1<<right) == 0 {
					most = max(most, 1+best(left+1, used|1<<right))
				}
			}
			return most
		}
		pairs := match.Pair(size, size, func(l, r int) bool { return fits[l*size+r] })
		NewWithT(t).Expect(slices.DeleteFunc(pairs, func(r int) bool { return r < 0 })).To(HaveLen(best(0, 0)))
	})
}
