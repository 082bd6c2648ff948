package datasets

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets/skills"
	"skilleval/internal/publicdata"
)

var shop = Options{Library: skills.NewLibrary(
	&skills.Skill{Name: "refund", Input: []byte(`{"properties":{"amount":{},"zip":{}}}`)}, &skills.Skill{Name: "track"},
)}

func digests(cases []*Case) (list []string) {
	for _, c := range cases {
		list = append(list, c.ID+" "+c.Digest()+" "+strings.Join(c.Tags, ","))
	}
	return list
}

func TestEveryFormatGivesTheSameCases(t *testing.T) {
	clean, err := Parse("a.yaml", "- {request: '退款, \"now\"', skill: refund, args: {amount: 5, zip: 02134}, tags: [a, b]}\n- {id: hi, request: Hello, skill: none}", shop)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	const first, second = `{"request":"退款, \"now\"","skill":"refund","args":{"zip":"02134","amount":5},"tags":["a","b"]}`, `{"id":"hi","request":"Hello","skill":["none"]}`
	const request, args = `"退款, ""now"""`, `"{""amount"": 5, ""zip"": ""02134""}"`
	for name, text := range map[string]string{
		"list.json":     "[" + first + "," + second + "]",
		"wrapped.json":  `{"cases":[` + first + "," + second + "]}",
		"wrapped.yaml":  "# Ours\ncases:\n  - " + first + "\n  - " + second,
		"titled.yaml":   "cases:\n- " + first + "\n- " + second + "\ntitle: Ours",
		"lines.jsonl":   first + "\n\n" + second,
		"documents.yml": first + "\n---\n" + second + "\n---\n",
		"calls.yaml":    "- request: 退款, \"now\"\n  calls: [{skill: refund, args: {amount: 5, zip: '02134'}}]\n  tags: [a, b]\n- {id: hi, request: Hello, calls: []}",
		"plain.csv":     "id,request,skill,args,tags,remarks\n," + request + ",refund," + args + ",a;b,checked\nhi,Hello,none,,",
		"excel.csv":     "sep=;\nOur cases;;\n\nID;Query ;Tool;Args;Tags;\n;" + request + ";refund;" + args + ";a, b;\n;;;;;\nID;Query;Tool\nhi;Hello;None",
		"chinese.tsv":   "编号\t请求\t技能\t参数\t标签\n\t" + request + "\trefund\t{amount: 5, zip: 02134}\ta，b\nhi\tHello\tnone\n",
	} {
		t.Run(name, func(t *testing.T) {
			cases, err := Parse(name, text, shop)
			NewWithT(t).Expect(digests(cases), err).To(Equal(digests(clean)))
		})
	}
}

func TestAllMistakesAreReportedAtOnce(t *testing.T) {
	_, err := Parse("cases.yaml", `- {id: a, request: x, skill: refnd}
- {id: a, request: x, skil: refund}
- {request: x, skill: refund, args: {amuont: 5}}
- {request: x, skill: refund, args: {amount: {$aprox: 5}}}
- {request: x, skill: refund, answer: {$regex: "("}}
- request: Refund order #42
  skill: refund
- {request: x}
- {skill: track}
- {request: x, skill: track, never: [track]}
- {request: x, skill: track, results: {track: {$sequence: []}}}
- {request: x, skill: track, history: [{role: tool, content: y}]}
`, shop)
	NewWithT(t).Expect(strings.Split(err.Error(), "\n")).To(ConsistOf(
		`cases.yaml:1: unknown skill "refnd"; did you mean "refund"?`,
		`cases.yaml:2: unknown key "skil"; did you mean "skill"?`,
		`cases.yaml:2: the id "a" is also used at cases.yaml:1`,
		`cases.yaml:3: refund has no parameter "amuont"; did you mean "amount"?`,
		`cases.yaml:4: unknown matcher "$aprox"; did you mean "$approx"?`,
		HavePrefix("cases.yaml:5: $regex"),
		HavePrefix(`cases.yaml:6: the text after "Refund order" is read as a comment`),
		HavePrefix("cases.yaml:8: the case expects nothing"),
		"cases.yaml:9: the case has no request",
		HavePrefix(`cases.yaml:10: "track" is both under never`),
		HavePrefix("cases.yaml:11: a result is"),
		HavePrefix("cases.yaml:12: history: message 1 is a tool result with no call"),
	))
}

func TestAmbiguousFilesNameTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"a.csv", "request,skill\nHello, there,none", `a.csv:2: the cell "none" is under no heading`},
		{"a.csv", "request,skill\nHello,", "a.csv:2: the case expects nothing"},
		{"a.csv", "request,skill\n\"Hello,none\nBye,none", "a.csv:2: extraneous or missing"},
		{"a.csv", "request,skill,agrs\n", `unknown column "agrs"; did you mean "args"?`},
		{"a.csv", "Hello,none", "no header row"},
		{"a.yaml", "\ncases:\n  - request: x\n    skill: y", "a.yaml:4: unknown skill"},
		{"a.json", "{\n\"cases\":\n[{\"request\":\"x\"}]}", "a.json:3: the case expects nothing"},
		{"a.yaml", "# nothing yet", "no cases found"},
		{"a.json", `[{"query":"x","should_trigger":true}]`, "cannot tell which skill"},
	} {
		_, err := Parse(c[0], c[1], shop)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(c[2])))
	}
}

func TestAFalseTriggerMeansNotThisSkill(t *testing.T) {
	g := NewWithT(t)
	cases, err := Parse("t.json", `{"skill_name":"track","evals":[{"query":"x","should_trigger":false,"split":"train"},{"id":1,"prompt":"y","assertions":[{"text":"Is polite"}]}]}`, shop)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(cases[0]).To(And(HaveField("Never", []string{"track"}), HaveField("Skill", BeEmpty())))
	g.Expect(cases[1]).To(And(HaveField("ID", "track/1"), HaveField("Skill", Names{"track"}), HaveField("Rubrics", []string{"Is polite"})))
}

func TestPublicCasesLoadAsTheyAre(t *testing.T) {
	g := NewWithT(t)
	for _, c := range []struct {
		skills, cases string
		count         int
	}{
		{"toole/plugin_des.json", "toole/queries.csv", 5038},
		{"skills/libraries/coreyhaines31__marketingskills", "", 195},
		{"skills/triggers", "", 127 + 43},
	} {
		library, err := skills.Load(publicdata.Path(t, c.skills))
		g.Expect(err).NotTo(HaveOccurred())
		paths := Discover(library)
		if c.cases != "" {
			paths = []string{publicdata.Path(t, c.cases)}
		}
		cases, err := Load(paths, Options{Library: library})
		g.Expect(len(cases), err).To(Equal(c.count))
	}
}

// FuzzCases also checks that whatever is read can be written and read again as the same cases.
func FuzzCases(f *testing.F) {
	f.Add("- {request: a, history: [{role: assistant, calls: [{name: track, args: {}}]}, {role: tool, content: [1]}], calls: [track, {skill: refund, args: {zip: {$any_of: [1]}}}], results: {track: {$error: x}}}", uint8(0))
	f.Add("title\nQuery;Tool;args\na;refund;{zip: 1}", uint8(1))
	f.Add(`{"skill_name":"track","queries":[{"query":"x","should_trigger":true},{"request":"y","skill":"a","skills":{"a":"b"}}]}`, uint8(2))
	f.Fuzz(func(t *testing.T, text string, format uint8) {
		cases, err := Parse([]string{"x.yaml", "x.csv", "x.json"}[format%3], strings.ToValidUTF8(text, ""), shop)
		if err == nil {
			again, err := Check(cases, shop)
			NewWithT(t).Expect(digests(again), err).To(Equal(digests(cases)))
		}
	})
}
