package importers

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestASecretThatALaterRecordNamesIsMaskedInEarlierOnes(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	const first, reply = `{"role":"user","content":"Let me in with hunter2go."}`, `{"role":"assistant","content":"Which account?"}`
	log := `{"request":{"model":"m","messages":[` + first + `]},"response":{"choices":[{"message":` + reply + `}]}}
{"request":{"model":"m","messages":[` + first + `,` + reply + `,{"role":"user","content":"The main one."}]},"response":{"choices":[{"message":` +
		`{"role":"assistant","tool_calls":[{"id":"c","type":"function","function":{"name":"login","arguments":"{\"password\":\"hunter2go\"}"}}]}}]}}
`
	job := Job{Logs: []string{filepath.Join(dir, "log.jsonl")}, Out: filepath.Join(dir, "cases.yaml")}
	g.Expect(os.WriteFile(job.Logs[0], []byte(log), 0o600)).To(Succeed())
	g.Expect(Import(t.Context(), job)).To(And(HaveField("Added", 2), HaveField("Redacted", 2)))
	cases, err := os.ReadFile(job.Out)
	g.Expect(string(cases), err).To(And(ContainSubstring("Let me in with xxxxxx0x1."), Not(ContainSubstring("hunter2go"))))
	g.Expect(Import(t.Context(), job)).To(HaveField("Added", 0))
}
