package record

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/tidwall/gjson"
)

const key = "sk-0123456789abcdef"

// start returns a function that posts through a proxy, and one that stops it.
func start(t *testing.T, log io.Writer, server http.HandlerFunc) (post func(path, body string) *http.Response, stop func() []int) {
	g, upstream := NewWithT(t), httptest.NewServer(server)
	t.Cleanup(upstream.Close)
	target, err := ParseTarget(upstream.URL + "/v1/")
	g.Expect(err).NotTo(HaveOccurred())
	proxy := New(target, log, func(string) {})
	front := httptest.NewServer(proxy)
	post = func(path, body string) *http.Response {
		r, err := http.NewRequest(http.MethodPost, front.URL+path, strings.NewReader(body))
		g.Expect(err).NotTo(HaveOccurred())
		r.Header.Set("Authorization", "Bearer "+key)
		response, err := front.Client().Do(r)
		g.Expect(err).NotTo(HaveOccurred())
		return response
	}
	return post, func() []int {
		front.Close()
		recorded, lost := proxy.Close()
		return []int{recorded, lost}
	}
}

//nolint:bodyclose // HaveHTTPBody closes it
func TestRepliesPassAndCredentialsAreNotStored(t *testing.T) {
	g := NewWithT(t)
	var log bytes.Buffer
	post, stop := start(t, &log, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if string(body) == "{}" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, "{\n%q: %q}", r.URL.Path, r.Header.Get("Authorization"))
	})
	request := `{"api_key":"body-secret","messages":[{"role":"user","content":"你好"}],"tools":[{"type":"mcp","authorization":"mcp-secret"}]}`
	for _, path := range []string{"/v1/messages?key=query-secret", "/messages"} {
		g.Expect(post(path, request)).To(HaveHTTPBody("{\n\"/v1/messages\": \"Bearer " + key + "\"}"))
	}
	g.Expect(post("/v1/chat/completions", "{}")).To(And(HaveHTTPStatus(401), HaveHTTPBody(ContainSubstring(key))))
	g.Expect(post("/v1/embeddings", request)).To(HaveHTTPBody(ContainSubstring("/v1/embeddings")))
	g.Expect(stop()).To(Equal([]int{3, 0}))
	g.Expect(log.String()).NotTo(Or(ContainSubstring(key), ContainSubstring("secret")))
	g.Expect(strings.Count(log.String(), "你好")).To(Equal(2))
	g.Expect(strings.Count(log.String(), "\n")).To(Equal(3))
}

func TestAStreamIsNotHeldBack(t *testing.T) {
	g, seen := NewWithT(t), make(chan struct{})
	var log bytes.Buffer
	post, stop := start(t, &log, func(w http.ResponseWriter, _ *http.Request) { //nolint:bodyclose // post's reply is closed below
		fmt.Fprint(w, "data: 1\n")
		w.(http.Flusher).Flush()
		<-seen
		fmt.Fprint(w, "data: 2\n")
	})
	response := post("/v1/chat/completions", `{"messages":[]}`)
	defer response.Body.Close()
	events := bufio.NewReader(response.Body)
	g.Expect(events.ReadString('\n')).To(Equal("data: 1\n"))
	close(seen)
	g.Expect(io.ReadAll(events)).To(BeEquivalentTo("data: 2\n"))
	g.Expect(stop()).To(Equal([]int{1, 0}))
	g.Expect(gjson.Get(log.String(), "response").Str).To(Equal("data: 1\ndata: 2\n"))
}

// fullDisk hangs until it is released, and then fails.
type fullDisk chan struct{}

func (d fullDisk) Write([]byte) (int, error) {
	<-d
	return 0, syscall.ENOSPC
}

//nolint:bodyclose // HaveHTTPBody closes it
func TestAFullDiskDoesNotReachTheCaller(t *testing.T) {
	g, disk := NewWithT(t), make(fullDisk)
	post, stop := start(t, disk, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		fmt.Fprint(w, string(body))
	})
	for range 3 {
		g.Expect(post("/v1/responses", `{"input":"hi"}`)).To(HaveHTTPBody(`{"input":"hi"}`))
	}
	close(disk)
	g.Expect(stop()).To(Equal([]int{0, 3}))
}

func TestOpenLogEndsATornLineAndRefusesOtherFiles(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "log.jsonl")
	g.Expect(os.WriteFile(path, []byte(`{"time":"20`), 0o600)).To(Succeed())
	f, err := OpenLog(path)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(f.Close()).To(Succeed())
	g.Expect(os.ReadFile(path)).To(HaveSuffix("20\n"))
	g.Expect(os.WriteFile(path, []byte("- request: Hi\n"), 0o600)).To(Succeed())
	g.Expect(OpenLog(path)).Error().To(MatchError(ContainSubstring("not a recording")))
}
