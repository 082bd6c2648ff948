//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const (
	concurrency = 32
	marker      = "Please look at record "
)

// toolsJSON returns so many OpenAI tools, of some 640 bytes each, no two with the same schema.
func toolsJSON(n int) string {
	tools := make([]string, n)
	for i := range tools {
		about := strings.Repeat(fmt.Sprintf("Looks up and updates the records of department %d. ", i), 6)
		tools[i] = fmt.Sprintf(`{"type":"function","function":{"name":"tool_%d","description":%q,"parameters":{"type":"object","properties":{`+
			`"id":{"type":"string","description":"The number of the record in department %d."},"verbose":{"type":"boolean","description":"Whether to give the whole history of the record."}},"required":["id"]}}}`, i, about, i)
	}
	return "[" + strings.Join(tools, ",") + "]"
}

func request(i, tools int) string {
	return fmt.Sprintf("%s%d of department %d for me", marker, i, i%tools)
}

// writeWorkload writes the same tools and cases in each program's own format.
func writeWorkload(dir string, tools, cases int) error {
	var ours, theirs strings.Builder
	for i := range cases {
		fmt.Fprintf(&ours, "- id: case-%d\n  request: %s\n  skill: tool_%d\n  args: {id: R%d}\n", i, request(i, tools), i%tools, i)
		fmt.Fprintf(&theirs, `{"vars":{"request":%q,"tool":"tool_%d","id":"R%d"}}`+"\n", request(i, tools), i%tools, i)
	}
	for name, text := range map[string]string{"tools.json": toolsJSON(tools), "cases.yaml": ours.String(), "cases.jsonl": theirs.String()} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// server answers every request rightly, doing as little as it can.
type server struct {
	latency  time.Duration
	answered atomic.Int64
	buffers  sync.Pool
}

func (s *server) start() (url string, stop func() error, err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	s.buffers.New = func() any { return new(bytes.Buffer) }
	h := &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	go func() { _ = h.Serve(listener) }() // it ends when stop is called
	return "http://" + listener.Addr().String() + "/v1", h.Close, nil
}

func (s *server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body := s.buffers.Get().(*bytes.Buffer)
	defer s.buffers.Put(body)
	body.Reset()
	_, err := body.ReadFrom(r.Body)
	_, rest, found := bytes.Cut(body.Bytes(), []byte(marker))
	words := strings.Fields(string(rest[:min(len(rest), 48)]))
	if err != nil || !found || len(words) < 4 {
		http.Error(w, "not a request of the benchmark", http.StatusBadRequest)
		return
	}
	time.Sleep(s.latency)
	s.answered.Add(1)
	w.Header().Set("Content-Type", "application/json")
	if bytes.Contains(rest[:min(len(rest), 400)], []byte(`"role":"tool"`)) {
		fmt.Fprint(w, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":"Done."}}]}`)
		return
	}
	fmt.Fprintf(w, `{"id":"1","object":"chat.completion","created":1,"model":"gpt-4o-mini","choices":[{"index":0,"finish_reason":"tool_calls","message":{"role":"assistant","content":null,`+
		`"tool_calls":[{"id":"call_1","type":"function","function":{"name":"tool_%s","arguments":"{\"id\":\"R%s\"}"}}]}}],"usage":{"prompt_tokens":8000,"completion_tokens":20,"total_tokens":8020}}`, words[3], words[0])
}

// bare is the floor: it sends the requests and decodes the replies, and scores and stores nothing.
func bare(url, toolCount, caseCount string) {
	tools, _ := strconv.Atoi(toolCount)
	cases, _ := strconv.Atoi(caseCount)
	prefix := `{"model":"gpt-4o-mini","tools":` + toolsJSON(tools) + `,"messages":[{"role":"user","content":`
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: concurrency}}
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(concurrency, cases) {
		workers.Go(func() {
			var body []byte
			for i := int(next.Add(1)) - 1; i < cases; i = int(next.Add(1)) - 1 {
				body = fmt.Appendf(append(body[:0], prefix...), "%q}]}", request(i, tools))
				resp, err := client.Post(url+"/chat/completions", "application/json", bytes.NewReader(body))
				if err != nil {
					log.Fatal(err)
				}
				var reply struct {
					Choices []struct{ Message json.RawMessage }
				}
				text, err := io.ReadAll(resp.Body)
				if resp.Body.Close(); err != nil || json.Unmarshal(text, &reply) != nil || len(reply.Choices) == 0 {
					log.Fatalf("bad reply: %s", text)
				}
			}
		})
	}
	workers.Wait()
}
