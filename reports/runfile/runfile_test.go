package runfile

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"skilleval/datasets"
	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/internal/property"
	"skilleval/replay"
	"skilleval/replay/models"
	"skilleval/scorers"
)

var (
	header  = Header{Repeats: 2, Settings: Settings{Model: "m"}, Metrics: []scorers.Metric{{Name: "pass", Unit: scorers.Rate}}}
	library = skills.NewLibrary(&skills.Skill{Name: "a", Description: "<b> & 订单"})
	cases   = []*datasets.Case{
		{ID: "x", Request: "line\nbreak", Skill: datasets.Names{"a"}},
		{ID: "y", Request: "r", Skill: datasets.Names{"own"}, Skills: skills.NewLibrary(&skills.Skill{Name: "own"})},
	}
)

func agree(*Run) error { return nil }

// A run that is cut at any byte and resumed must end as it would have undisturbed.
func TestCuttingAnywhereLosesNoWholeTrial(t *testing.T) {
	dir, n := t.TempDir(), 0
	property.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		var records []*Record
		for i := range 4 {
			reply := &models.Reply{Text: rapid.String().Draw(t, "text"), Usage: &chat.Usage{Input: 10 + i}}
			records = append(records, &Record{
				Case: cases[i%2].ID, Repeat: i / 2, Trace: replay.Trace{Turns: []replay.Turn{{Reply: reply}}},
				Scores: map[string]float64{"pass": float64(rapid.IntRange(0, 1).Draw(t, "pass"))},
			})
		}
		n++
		path := filepath.Join(dir, fmt.Sprint(n))
		finish := func() (added int) {
			w, err := Resume(path, header, library, cases, agree)
			g.Expect(err).NotTo(HaveOccurred())
			for _, r := range records {
				if w.Run.Entry(r.Case).Trial(r.Repeat) == nil {
					g.Expect(w.Add(r)).To(Succeed())
					added++
				}
			}
			g.Expect(w.Close("")).To(Succeed())
			return added
		}
		finish()
		content, err := os.ReadFile(path)
		g.Expect(err).NotTo(HaveOccurred())
		cut := rapid.IntRange(0, len(content)).Draw(t, "cut")
		g.Expect(os.Truncate(path, int64(cut))).To(Succeed())
		whole := bytes.Count(content[:bytes.LastIndexByte(content[:min(cut+1, len(content))], '\n')+1], []byte(`{"trial"`))
		g.Expect(finish()).To(Equal(4 - whole))

		run, err := Open(path)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(run.Usage.Input).To(Equal(46))
		g.Expect(run.Library.Digest()).To(Equal(library.Digest()))
		for _, want := range records {
			g.Expect(run.Record(run.Entry(want.Case).Trial(want.Repeat))).To(Equal(want))
		}
		read, err := run.Cases()
		g.Expect([]string{read[0].Digest(), read[1].Digest()}, err).To(Equal([]string{cases[0].Digest(), cases[1].Digest()}))
	})
}

func TestTwoWritersCannotShareAFile(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "run.jsonl")
	w, err := Create(path, header, library, cases)
	g.Expect(err).NotTo(HaveOccurred())
	_, err = Create(path, header, library, cases)
	g.Expect(err).To(MatchError(ContainSubstring("never overwritten")))
	_, err = Resume(path, header, library, cases, agree)
	g.Expect(err).To(MatchError(ContainSubstring("another skilleval is writing")))
	g.Expect(w.Close("")).To(Succeed())
}

// testdata/version1.jsonl is never regenerated: every later version must read it whole.
func TestVersion1StaysReadable(t *testing.T) {
	g := NewWithT(t)
	content, err := os.ReadFile("testdata/version1.jsonl")
	g.Expect(err).NotTo(HaveOccurred())
	for _, saved := range [][]byte{content, bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))} {
		run, err := Parse("version1", saved)
		g.Expect(err).NotTo(HaveOccurred())
		cases, err := run.Cases()
		g.Expect(err).NotTo(HaveOccurred())
		for i, c := range cases {
			g.Expect(c.Digest()).To(Equal(run.Entries[i].Digest), "a changed digest would unpair every stored baseline")
		}
		// Whole means that writing back what was read gives every field again.
		w, err := Create("", run.Header, run.Library, cases)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(w.Copy(run)).To(Succeed())
		g.Expect(w.append(&line{End: run.End})).To(Succeed())
		written, want := bytes.Split(w.out.(*memory).Bytes(), []byte("\n")), bytes.Split(content, []byte("\n"))
		g.Expect(written).To(HaveLen(len(want)))
		for i := range want[:len(want)-1] {
			g.Expect(written[i]).To(MatchJSON(want[i]))
		}
	}
	_, err = Parse("later", bytes.Replace(content, []byte(`{"skilleval":1`), []byte(`{"skilleval":2,"repeats":{}`), 1))
	g.Expect(err).To(MatchError(ContainSubstring("format version 2, and this skilleval reads up to 1")))
	_, err = Parse("damaged", bytes.Replace(content, []byte(`{"trial"`), []byte(`{"tri`), 1))
	g.Expect(err).To(MatchError(MatchRegexp(`damaged:\d+: the run file is damaged`)))
}
