package models

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
)

// bodies saves most of a run's garbage, since every request repeats the tools.
var bodies = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// withBody gives a request the joined parts as its body. Call recycle once the client has returned.
func withBody(req *http.Request, parts [][]byte) (_ *http.Request, recycle func()) {
	req.ContentLength = 0
	for _, part := range parts {
		req.ContentLength += int64(len(part))
	}
	if req.ContentLength >= writeBuffer {
		req.GetBody = func() (io.ReadCloser, error) {
			readers := make([]io.Reader, len(parts))
			for i, part := range parts {
				readers[i] = bytes.NewReader(part)
			}
			return io.NopCloser(io.MultiReader(readers...)), nil
		}
		req.Body, _ = req.GetBody()
		return req, func() {}
	}
	// net/http sends headers and body in one write only if it can see that the body is in memory.
	joined := bodies.Get().(*bytes.Buffer)
	joined.Reset()
	for _, part := range parts {
		joined.Write(part)
	}
	// A server can answer before it has read all, and net/http is then still reading the buffer.
	var readers atomic.Int32
	req = req.WithContext(httptrace.WithClientTrace(req.Context(), &httptrace.ClientTrace{
		WroteRequest: func(info httptrace.WroteRequestInfo) {
			if info.Err == nil {
				readers.Add(-1)
			}
		},
	}))
	req.GetBody = func() (io.ReadCloser, error) {
		readers.Add(1)
		return io.NopCloser(bytes.NewReader(joined.Bytes())), nil
	}
	req.Body, _ = req.GetBody()
	return req, func() {
		if readers.Load() == 0 {
			bodies.Put(joined)
		}
	}
}
