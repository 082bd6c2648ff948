package execute

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"skilleval/replay/models"
)

// HTTP is an endpoint to which a call's arguments are posted as JSON.
type HTTP struct {
	URL     string
	Headers map[string]string
	// Variables holds those of the environment that went into the URL and headers, to be redacted.
	Variables map[string]string
}

// transport opens a connection for each request: on one that it reuses, Go may send a request
// again, and a server may have closed it meanwhile.
var transport = &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}

func (h *HTTP) client() *http.Client {
	return &http.Client{Transport: h, CheckRedirect: models.SameOrigin}
}

// RoundTrip adds the endpoint's headers to a request.
func (h *HTTP) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	for name, value := range h.Headers {
		req.Header.Set(name, value)
	}
	return transport.RoundTrip(req)
}

func (h *HTTP) prepare(context.Context) (call, error) { return h.call, nil }

func (h *HTTP) given() []map[string]string {
	query := map[string]string{}
	if address, err := url.Parse(h.URL); err == nil {
		for name, values := range address.Query() {
			query[name] = values[0]
		}
	}
	return []map[string]string{h.Headers, query, h.Variables}
}

func (h *HTTP) call(ctx context.Context, args json.RawMessage) (output, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, h.URL, bytes.NewReader(args))
	if err != nil {
		return output{}, models.Errorf(models.Fatal, "its url is not an HTTP address")
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := h.client().Do(req)
	if err != nil {
		return output{}, (&models.Endpoint{}).NoReply(req.URL, err)
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, MaxOutput+1))
	out := output{text: string(body)}
	switch status := resp.StatusCode; {
	case status == http.StatusUnauthorized || status == http.StatusMethodNotAllowed || status/100 == 3:
		// These are about the binding, and would be scored against every skill and model alike.
		return output{}, models.Errorf(models.Fatal, "%s answers a POST with HTTP %s; check its url and headers", req.URL.Host, resp.Status)
	case status >= http.StatusBadRequest:
		return out, failure(fmt.Sprintf("HTTP %d: %s", status, cmp.Or(out.text, http.StatusText(status))))
	case err != nil:
		return out, models.Errorf(models.Transient, "the reply was cut short: %v", err)
	}
	return out, nil
}
