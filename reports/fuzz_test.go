package reports

import (
	"os"
	"testing"

	"skilleval/reports/runfile"
)

// FuzzRunFile checks that whatever reads as a run file can be summarised, and equals itself.
func FuzzRunFile(f *testing.F) {
	content, err := os.ReadFile("runfile/testdata/version1.jsonl")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(content)
	f.Add([]byte(`{"skilleval":1,"repeats":1,"cases":1,"metrics":[{"name":"pass","unit":"rate"}]}
{"case":{"id":"a","skill":"b"}}
{"trial":{"case":"a","repeat":0,"scores":{"pass":1}}}
{"end":{}}`))
	f.Fuzz(func(t *testing.T, content []byte) {
		run, err := runfile.Parse("fuzz", content)
		if err != nil {
			return
		}
		if s := Summarize(run); s.Errors > s.Trials {
			t.Fatalf("%d errors in %d trials", s.Errors, s.Trials)
		}
		if d := Compare(run, run, Options{}); d.Verdict == Regressed || d.Verdict == Improved {
			t.Fatalf("a run has %s against itself", d.Verdict)
		}
	})
}
