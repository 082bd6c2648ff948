package models

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

// MaxReply is the largest reply that is read from a server.
const MaxReply = 16 << 20

const writeBuffer = 128 << 10

// client is shared so that connections are reused. A redirect is followed only within one
// origin: Go would forward api-key headers anywhere, and Authorization to another port.
var client = &http.Client{
	Transport: func() http.RoundTripper {
		t := http.DefaultTransport.(*http.Transport).Clone()
		t.MaxIdleConns, t.MaxIdleConnsPerHost, t.WriteBufferSize = 1024, 1024, writeBuffer
		return t
	}(),
	CheckRedirect: SameOrigin,
}

// SameOrigin is an http.Client's CheckRedirect that never lets a request leave its server.
func SameOrigin(next *http.Request, via []*http.Request) error {
	first := via[0]
	if len(via) > 5 || next.URL.Host != first.URL.Host || next.URL.Scheme != first.URL.Scheme || next.Method != first.Method {
		return http.ErrUseLastResponse
	}
	return nil
}

// Response is a server's successful JSON reply, free of the endpoint's secrets.
type Response struct {
	Body      []byte
	Header    http.Header
	LatencyMS float64
}

// Reply starts a Reply with what every API's response has in common.
func (r Response) Reply(served string) Reply {
	return Reply{Served: served, LatencyMS: r.LatencyMS, Pause: Exhausted(r.Header)}
}

// NoAnswer is the error for a reply that holds neither an answer nor a reason.
func (r Response) NoAnswer() *Error {
	return Errorf(Transient, "the server gave no answer: %s", Excerpt(string(r.Body)))
}

// Send posts the joined parts in place of req's own body, which spares copying the tools into
// each request. Every failure, an error inside an HTTP 200 included, is an *Error.
func (e *Endpoint) Send(req *http.Request, parts ...[]byte) (Response, error) {
	req, recycle := withBody(req, parts)
	for name, value := range e.Headers {
		req.Header.Set(name, value)
	}
	start := time.Now()
	resp, err := client.Do(req)
	recycle()
	if err != nil {
		return Response{}, e.NoReply(req.URL, err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxReply+1))
	latency := math.Round(float64(time.Since(start).Microseconds())/10) / 100
	body = e.Redact(body)
	switch {
	case len(body) > MaxReply:
		return Response{}, Errorf(Rejected, "the reply is larger than the limit of %d MB", MaxReply>>20)
	case resp.StatusCode >= http.StatusMultipleChoices:
		return Response{}, Classify(resp.StatusCode, resp.Header, body)
	case err != nil:
		return Response{}, Errorf(Transient, "the reply was cut short: %v", err)
	case !json.Valid(body):
		return Response{}, Errorf(Transient, "the reply is not JSON: %s", Excerpt(string(body)))
	}
	if fault := gjson.GetBytes(body, "error"); fault.Str != "" || fault.IsObject() && len(fault.Map()) > 0 {
		return Response{}, Classify(resp.StatusCode, resp.Header, body)
	}
	return Response{body, resp.Header, latency}, nil
}

// NoReply is the error for a request that failed with err. The address may hold a secret, so
// only its host is named.
func (e *Endpoint) NoReply(address *url.URL, err error) *Error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err
	}
	return Errorf(Transient, "no reply from %s: %s", address.Host, e.Redact([]byte(err.Error())))
}

// Secret reports whether a header or variable of that name holds a credential.
func Secret(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc([]string{"auth", "key", "token", "secret", "password", "cookie"}, func(word string) bool { return strings.Contains(name, word) })
}

// Redact replaces the endpoint's key and header values wherever a server has echoed them.
func (e *Endpoint) Redact(text []byte) []byte {
	hide := func(secret string) {
		// A short key is a placeholder such as "none", and may well be a word of the reply.
		if len(secret) < 8 {
			return
		}
		for _, form := range [...]string{secret, strings.ReplaceAll(secret, "/", `\/`), url.QueryEscape(secret)} {
			if bytes.Contains(text, []byte(form)) {
				text = bytes.ReplaceAll(text, []byte(form), []byte("[redacted]"))
			}
		}
	}
	hide(e.Key)
	for name, value := range e.Headers {
		if Secret(name) {
			hide(value[strings.LastIndexByte(value, ' ')+1:])
		}
	}
	return text
}
