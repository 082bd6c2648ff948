// Package openai speaks OpenAI's wire formats, to OpenAI, Azure and compatible servers.
package openai

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"

	"github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"skilleval/replay/models"
)

// exchange carries what go-openai cannot: request fields that it drops or lacks, tools that are
// already encoded, and the reply as it came. It travels in the call's context.
type exchange struct {
	patch    func(body []byte) []byte
	tools    []byte
	mend     func(reply []byte) []byte
	response models.Response
}

type exchangeKey struct{}

func (x *exchange) in(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, x)
}

func newClient(e *models.Endpoint) *openai.Client {
	config := openai.DefaultConfig(e.Key)
	if e.AzureVersion != "" {
		config = openai.DefaultAzureConfig(e.Key, e.BaseURL)
		config.APIVersion = e.AzureVersion
		config.AzureModelMapperFunc = func(deployment string) string { return deployment }
	}
	config.BaseURL = cmp.Or(e.BaseURL, config.BaseURL)
	config.HTTPClient = doer{e}
	return openai.NewClientWithConfig(config)
}

type doer struct{ *models.Endpoint }

func (d doer) Do(req *http.Request) (*http.Response, error) {
	x := req.Context().Value(exchangeKey{}).(*exchange)
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	if x.patch != nil {
		body = x.patch(body)
	}
	gjson.ParseBytes(d.Extra).ForEach(func(key, value gjson.Result) bool {
		body = set(body, gjson.Escape(key.Str), []byte(value.Raw))
		return true
	})
	parts := [][]byte{body}
	if x.tools != nil {
		// The tools go first, so that every request starts with the same bytes.
		body[0] = ','
		parts = [][]byte{[]byte(`{"tools":`), x.tools, body}
	}
	if x.response, err = d.Send(req, parts...); err != nil {
		return nil, err
	}
	reply := x.response.Body
	if x.mend != nil {
		reply = x.mend(reply)
	}
	return &http.Response{StatusCode: http.StatusOK, Header: x.response.Header, Body: io.NopCloser(bytes.NewReader(reply))}, nil
}

// set puts raw JSON at a path. That fails only for a malformed path, and ours are fixed.
func set(body []byte, path string, raw []byte) []byte {
	patched, err := sjson.SetRawBytes(body, path, raw)
	if err != nil {
		return body
	}
	return patched
}
