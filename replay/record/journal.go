package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"

	"skilleval/datasets/source"
)

// call is one request and its reply.
type call struct {
	started           time.Time
	latency           time.Duration
	status            int
	request, response capture
	secrets           []string
}

// backlog is how many calls may wait for a slow disk before further ones are dropped.
const backlog = 1024

// journal writes calls apart from the requests, so that the disk never holds up a reply.
type journal struct {
	w        io.Writer
	warn     func(string)
	queue    chan *call
	done     chan struct{}
	recorded int
	lost     atomic.Int64
}

func newJournal(w io.Writer, warn func(string)) *journal {
	j := &journal{w: w, warn: warn, queue: make(chan *call, backlog), done: make(chan struct{})}
	go j.run()
	return j
}

func (j *journal) add(c *call) {
	select {
	case j.queue <- c:
	default:
		j.lose(errors.New("the disk is not keeping up"))
	}
}

func (j *journal) lose(err error) {
	if j.lost.Add(1) == 1 {
		j.warn(fmt.Sprintf("a call was not recorded: %v; traffic still passes, and the total follows at the end", err))
	}
}

func (j *journal) run() {
	defer close(j.done)
	mend := "" // ends a line that a full disk cut
	for c := range j.queue {
		line, err := c.line()
		if err == nil {
			var n int
			if n, err = io.WriteString(j.w, mend+line+"\n"); err == nil {
				mend = ""
			} else if n > 0 {
				mend = "\n"
			}
		}
		if err != nil {
			j.lose(err)
		} else {
			j.recorded++
		}
	}
}

func (j *journal) close() (recorded, lost int) {
	close(j.queue)
	<-j.done
	return j.recorded, int(j.lost.Load())
}

// line is the call as the log has it. It holds no header and no address, and no body of an error,
// which may quote a key.
func (c *call) line() (string, error) {
	request, whole := c.request.text()
	response, wholeToo := c.response.text()
	if !whole || !wholeToo {
		return "", fmt.Errorf("a body is larger than %d MB", maxBody>>20)
	} else if !json.Valid([]byte(request)) && c.status < http.StatusBadRequest {
		return "", errors.New("the request is not plain JSON")
	}
	entry := struct {
		Time      string          `json:"time"`
		Status    int             `json:"status"`
		LatencyMS float64         `json:"latency_ms"`
		Request   map[string]any  `json:"request"`
		Response  json.RawMessage `json:"response,omitempty"` // a stream is kept as its text
	}{
		Time: c.started.Format(time.RFC3339), Status: cmp.Or(c.status, http.StatusBadGateway),
		LatencyMS: float64(c.latency.Microseconds()) / 1000, Request: conversation(request),
	}
	if entry.Status < http.StatusBadRequest {
		if entry.Response = json.RawMessage(response); !json.Valid(entry.Response) {
			entry.Response = source.Encode(response)
		}
	}
	line := string(source.Encode(entry))
	for _, secret := range c.secrets {
		line = strings.ReplaceAll(line, secret, "[credential]")
	}
	return line, nil
}

// conversation keeps the fields that say what the model was shown. Others, such as a gateway's
// api_key or a remote MCP server's token, may hold credentials.
func conversation(request string) map[string]any {
	kept := map[string]any{"messages": []any{}}
	if !json.Valid([]byte(request)) {
		return kept
	}
	clear(kept)
	for _, key := range []string{"model", "system", "instructions", "messages", "input", "functions", "tool_choice", "temperature", "previous_response_id", "conversation"} {
		if value := gjson.Get(request, key); value.Exists() {
			kept[key] = json.RawMessage(value.Raw)
		}
	}
	var tools []json.RawMessage
	for _, tool := range gjson.Get(request, "tools").Array() {
		if tool.Get("name").Exists() || tool.Get("function").Exists() {
			tools = append(tools, json.RawMessage(tool.Raw))
			kept["tools"] = tools
		}
	}
	return kept
}

var credentialName = regexp.MustCompile(`(?i)authorization|key|token|secret|cookie`)

// minCredential spares placeholders, such as the "none" or "lm-studio" that local servers are
// given, which are also ordinary words.
const minCredential = 12

// credentials returns the secrets in a request's headers and query, to keep them out of the log
// even where a body repeats them.
func credentials(r *http.Request) (secrets []string) {
	for _, fields := range []map[string][]string{r.Header, r.URL.Query()} {
		for name, values := range fields {
			for word := range strings.FieldsSeq(strings.Join(values, " ")) {
				if len(word) >= minCredential && credentialName.MatchString(name) {
					secrets = append(secrets, word)
				}
			}
		}
	}
	return secrets
}
