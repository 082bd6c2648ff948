// Package record is a pass-through proxy that writes the model calls it carries to a log, which
// package importers reads.
package record

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"skilleval/datasets/source"
)

// Proxy is an http.Handler that forwards every request to one server.
type Proxy struct {
	target  *url.URL
	forward *httputil.ReverseProxy
	journal *journal
	active  sync.WaitGroup
}

// ParseTarget checks the base URL of a model server.
func ParseTarget(baseURL string) (*url.URL, error) {
	target, err := url.Parse(strings.TrimSuffix(baseURL, "/"))
	if err != nil || target.Host == "" || target.Scheme != "http" && target.Scheme != "https" || target.User != nil {
		return nil, errors.New("give the server's address, such as https://api.openai.com/v1, with no password in it")
	}
	return target, nil
}

// New returns a proxy for the server at target that appends to w. warn is told, from any
// goroutine, of trouble that callers never see.
func New(target *url.URL, w io.Writer, warn func(string)) *Proxy {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = transport.MaxIdleConns
	p := &Proxy{target: target, journal: newJournal(w, warn)}
	p.forward = &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			// A client may be given the proxy's address with or without the server's path.
			if path, ok := strings.CutPrefix(r.In.URL.Path, target.Path+"/"); ok {
				r.Out.URL.Path, r.Out.URL.RawPath = "/"+path, strings.TrimPrefix(r.In.URL.RawPath, target.Path)
			}
			r.SetURL(target)
			r.Out.Header.Set("Accept-Encoding", "identity") // so that the reply can be read as it passes
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				warn(fmt.Sprintf("%s could not be reached: %v", target.Host, err))
			}
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusBadGateway)
			fmt.Fprintf(w, `{"error":{"message":%s}}`, source.Encode("skilleval record could not reach "+target.Host))
		},
	}
	return p
}

// Listen listens on a loopback address, given as HOST:PORT or PORT. Anyone who can reach the
// proxy can reach the server behind it, so other addresses are refused.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		port = address
	}
	if host == "" || host == "localhost" {
		host = "127.0.0.1"
	}
	if !net.ParseIP(host).IsLoopback() {
		return nil, fmt.Errorf("%s is not a loopback address; give one such as 127.0.0.1:8787", address)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

// endpoints end the paths of the calls that are recorded.
var endpoints = []string{"/chat/completions", "/responses", "/v1/messages"}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	path := p.target.Path + r.URL.Path
	if r.Method != http.MethodPost || !slices.ContainsFunc(endpoints, func(end string) bool { return strings.HasSuffix(path, end) }) {
		p.forward.ServeHTTP(w, r)
		return
	}
	p.active.Add(1)
	defer p.active.Done()
	c := &call{started: time.Now(), secrets: credentials(r)}
	r.Body = struct {
		io.Reader
		io.Closer
	}{io.TeeReader(r.Body, &c.request), r.Body}
	// Deferred, as the forwarder panics to abort a reply that either side cut short.
	defer func() {
		c.latency = time.Since(c.started)
		p.journal.add(c)
	}()
	p.forward.ServeHTTP(&tap{w, c}, r)
}

// Close waits for the calls under way and for the log, and says how many calls it has and lacks.
// No request may start after it.
func (p *Proxy) Close() (recorded, lost int) {
	p.active.Wait()
	return p.journal.close()
}

// tap copies a reply as it is sent.
type tap struct {
	http.ResponseWriter
	call *call
}

func (t *tap) WriteHeader(status int) {
	t.call.status = status
	t.ResponseWriter.WriteHeader(status)
}

func (t *tap) Write(data []byte) (int, error) {
	_, _ = t.call.response.Write(data) // it cannot fail
	return t.ResponseWriter.Write(data)
}

// Unwrap lets http.ResponseController flush.
func (t *tap) Unwrap() http.ResponseWriter { return t.ResponseWriter }

// maxBody keeps a line of the log within what can be imported, once a stream is quoted.
const maxBody = source.MaxLine * 3 / 8

// capture keeps a copy of a body. The transport may still be reading a request after the reply.
type capture struct {
	mu       sync.Mutex
	data     bytes.Buffer
	overflow bool
}

func (c *capture) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.overflow = c.overflow || c.data.Len()+len(data) > maxBody; !c.overflow {
		c.data.Write(data)
	}
	return len(data), nil
}

func (c *capture) text() (text string, whole bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.data.String(), !c.overflow
}
