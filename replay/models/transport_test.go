package models

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/internal/scripted"
)

func TestSendRefusesWhatIsNoReply(t *testing.T) {
	elsewhere := scripted.Start(scripted.Follow(nil))
	defer elsewhere.Close()
	for says, c := range map[string]struct {
		reply scripted.Reply
		fault Fault
	}{
		"redirects elsewhere":   {scripted.Reply{Status: 307, Header: map[string]string{"Location": elsewhere.URL}}, Fatal},
		"larger than the limit": {scripted.Reply{Body: strings.Repeat(" ", MaxReply+1)}, Rejected},
		"bad [redacted]":        {scripted.Reply{Body: `{"error":"bad team\/secret"}`}, Transient},
		"do not retry":          {scripted.Reply{Status: 429, Body: "do not retry", Header: map[string]string{"X-Should-Retry": "false"}}, Rejected},
		"is too large":          {scripted.Reply{Status: 429, Body: `{"error":{"code":"rate_limit_exceeded","message":"Request too large for gpt-4.1"}}`}, Rejected},
		"refuses a setting":     {scripted.Reply{Status: 400, Body: `{"error":{"code":"unsupported_value"}}`}, Fatal},
		"check --model":         {scripted.Reply{Status: 404}, Fatal},
	} {
		g, server := NewWithT(t), scripted.Start(func(scripted.Request) scripted.Reply { return c.reply })
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL, nil)
		_, err := (&Endpoint{Headers: map[string]string{"X-Token": "Bearer team/secret"}}).Send(req, []byte("{}"))
		server.Close()
		g.Expect(err).To(MatchError(ContainSubstring(says)))
		g.Expect(FaultOf(err)).To(Equal(c.fault), says)
	}
	NewWithT(t).Expect(elsewhere.Requests()).To(BeEmpty())
}

func FuzzClassify(f *testing.F) {
	f.Add(200, `[{"error":{"code":429,"message":"慢\n点"}}]`)
	f.Fuzz(func(t *testing.T, status int, body string) {
		NewWithT(t).Expect(Classify(status, nil, []byte(body)).Message).To(MatchRegexp(`^.{6,500}$`))
	})
}
