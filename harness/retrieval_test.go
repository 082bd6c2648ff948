package harness_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/internal/scripted"
	"skilleval/reports"
)

func TestRetrievalByEmbeddings(t *testing.T) {
	g := NewWithT(t)
	// This embedding knows that "money back" means a refund, and answers out of order.
	c, server := setup(t, "- {request: I want my money back, skill: refund}", func(r scripted.Request) scripted.Reply {
		if r.Get("messages").Exists() {
			return call(r.Get("tools.0.function.name").Str + ":A")
		}
		var data []string
		for i, text := range r.Get("input").Array() {
			vector := "[0,9]"
			if strings.Contains(text.Str, "money back") || strings.Contains(text.Str, "Refund") {
				vector = "[2,1]"
			}
			data = append([]string{fmt.Sprintf(`{"index":%d,"embedding":%s}`, i, vector)}, data...)
		}
		return scripted.Reply{Body: `{"data":[` + strings.Join(data, ",") + `]}`}
	})
	out := c.Out
	c.TopK, c.Out = 1, ""
	recall := func() float64 { return reports.Summarize(mustRun(t, c)).Metrics["recall"].Value }
	g.Expect(recall()).To(BeZero(), "no word is shared")

	c.Embeddings, c.Retriever = "embedder", "hybrid"
	g.Expect(recall()).To(Equal(1.0))

	c.Retriever, c.Repeats, c.Concurrency, c.Out = "", 3, 1, out
	before := len(server.Requests())
	g.Expect(recall()).To(Equal(1.0))
	g.Expect(server.Requests()).To(HaveLen(before+2+3), "the library and the request are each embedded once")

	server.Close()
	c.Replay, c.Out = out, ""
	g.Expect(recall()).To(Equal(1.0))
}
