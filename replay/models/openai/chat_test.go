package openai

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/datasets/chat"
	"skilleval/internal/scripted"
	"skilleval/replay/models"
)

func answering(t testing.TB, body *string) (*scripted.Server, models.Endpoint) {
	server := scripted.Start(func(scripted.Request) scripted.Reply { return scripted.Reply{Status: 200, Body: *body} })
	t.Cleanup(server.Close)
	return server, models.Endpoint{Model: "m", BaseURL: server.URL}
}

func TestOllamasSilentCutIsAnError(t *testing.T) {
	var body string
	_, e := answering(t, &body)
	long := strings.Repeat("parcel ", 5000) // 5,000 tokens
	tools := &models.Toolset{Tools: []models.Tool{{Name: "track", Description: long, Parameters: []byte("{}")}}}
	for _, c := range []struct {
		request models.Request
		counted int
		want    error
	}{
		{models.Request{Tools: tools}, 5100, nil},
		{models.Request{Tools: tools}, 4300, nil}, // a more frugal tokenizer
		{models.Request{Tools: tools}, 4096, &models.Error{Fault: models.Rejected}},
		{models.Request{Tools: tools}, 2050, &models.Error{Fault: models.Fatal}},
		{models.Request{Messages: []chat.Message{{Role: chat.User, Content: long}}}, 900, &models.Error{Fault: models.Rejected}},
	} {
		g := NewWithT(t)
		body = fmt.Sprintf(`{"system_fingerprint":"fp_ollama","choices":[{"message":{"content":"Hi"}}],"usage":{"prompt_tokens":%d,"completion_tokens":1}}`, c.counted)
		_, err := NewChat(e).Complete(t.Context(), c.request)
		if c.want == nil {
			g.Expect(err).NotTo(HaveOccurred())
			continue
		}
		g.Expect(err).To(MatchError(ContainSubstring("OLLAMA_CONTEXT_LENGTH")), "%d", c.counted)
		g.Expect(models.FaultOf(err)).To(Equal(models.FaultOf(c.want)))
	}
}

func TestMissingUsageIsUnknown(t *testing.T) {
	var body string
	_, e := answering(t, &body)
	for _, usage := range []string{`null`, `{"prompt_tokens":0,"completion_tokens":0}`, `{"completion_tokens":5}`, `{"total_tokens":50}`, `{"prompt_tokens":9,"completion_tokens":-1}`} {
		body = `{"choices":[{"message":{"content":null,"refusal":"No."}}],"usage":` + usage + `}`
		NewWithT(t).Expect(NewChat(e).Complete(t.Context(), models.Request{})).To(And(HaveField("Usage", BeNil()), HaveField("Text", "No.")), usage)
	}
}

// --reuse can join turns that came through different APIs.
func TestAnotherAPIsEchoIsNotSent(t *testing.T) {
	g, body := NewWithT(t), `{"choices":[{"message":{"content":"Hi"}}]}`
	server, e := answering(t, &body)
	_, err := NewChat(e).Complete(t.Context(), models.Request{Messages: []chat.Message{{Role: chat.Assistant, Content: "Hm", Echo: []byte(`{"content":[1],"output":[2]}`)}}})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(server.Requests()[0].Get("messages").Raw).To(MatchJSON(`[{"role":"assistant","content":"Hm"}]`))
}

func TestAzureWithoutAVersionUsesItsV1API(t *testing.T) {
	for _, path := range []string{"", "/", "/openai", "/openai/v1/"} {
		config := clientConfig(&models.Endpoint{BaseURL: "https://shop.openai.azure.com" + path})
		NewWithT(t).Expect(config.BaseURL).To(Equal("https://shop.openai.azure.com/openai/v1"))
	}
}

func FuzzReplies(f *testing.F) {
	f.Add(`{"choices":[{"message":{"reasoning":"x","tool_calls":[{"function":{"name":"a","arguments":{"b":1}}}]}}],"usage":{"prompt_tokens":1,"total_tokens":3}}`)
	f.Add(`{"output":[{"type":"reasoning"},{"type":"function_call","arguments":{}}],"usage":{"input_tokens":1}}`)
	f.Add(`null`)
	var body string
	_, e := answering(f, &body)
	f.Fuzz(func(t *testing.T, text string) {
		body = text
		for _, model := range []models.Model{NewChat(e), NewResponses(e)} {
			if reply, err := model.Complete(t.Context(), models.Request{}); err != nil {
				NewWithT(t).Expect(err).To(BeAssignableToTypeOf(&models.Error{}))
			} else if reply.Usage != nil {
				NewWithT(t).Expect(reply.Usage.Input).To(BeNumerically(">", 0))
			}
		}
	})
}
