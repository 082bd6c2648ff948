package harness

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets/skills"
	"skilleval/replay/execute"
)

func TestACredentialThatASkillEchoesIsRedacted(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("SHOP_TOKEN", "first-credential")
	t.Setenv("SHOP", "second-credential")
	said := func(target execute.Target, err error) string {
		g.Expect(err).NotTo(HaveOccurred())
		outcome, err := execute.Bindings{"a": {Target: target}}.Execute(t.Context(), &skills.Skill{Name: "a"}, json.RawMessage("{}"))
		g.Expect(err).NotTo(HaveOccurred())
		return string(outcome.Result)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, r.URL) }))
	defer server.Close()
	g.Expect(said(Connection{URL: server.URL + "/$SHOP_TOKEN?api_key=$SHOP"}.http())).To(Equal(`"/[redacted]?api_key=[redacted]"`))
	if _, err := exec.LookPath("printenv"); err == nil {
		dsn := Connection{Command: []string{"printenv DSN"}, Env: map[string]string{"DSN": "db://app:${SHOP_TOKEN}@host"}}
		g.Expect(said(dsn.command(""))).To(Equal(`"db://app:[redacted]@host"`))
	}
}
