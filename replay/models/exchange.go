package models

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"skilleval/datasets/source"
)

// Exchange carries what the vendors' SDKs cannot: request fields that they drop or lack, tools
// that are already encoded, and the reply as it came. It travels in the call's context.
type Exchange struct {
	Patch    func(body []byte) []byte
	Tools    []byte
	Mend     func(reply []byte) []byte // makes a reply fit the SDK's types
	Response Response
}

type exchangeKey struct{}

// In returns the context in which to call an SDK whose HTTP client is an Endpoint.
func (x *Exchange) In(ctx context.Context) context.Context {
	return context.WithValue(ctx, exchangeKey{}, x)
}

// Failure classifies an SDK's error, which may have come before, during or after Send.
func (x *Exchange) Failure(err error) *Error {
	if e, ok := errors.AsType[*Error](err); ok {
		return e
	} else if x.Response.Body != nil {
		return Errorf(Transient, "the reply is not in the API's format (%v): %s", err, Excerpt(string(x.Response.Body)))
	} else if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) {
		return Errorf(Transient, "%v", err)
	}
	return Errorf(Fatal, "%v", err)
}

// Do makes the endpoint an SDK's HTTP client. The request's context must hold an Exchange.
func (e *Endpoint) Do(req *http.Request) (*http.Response, error) {
	x := req.Context().Value(exchangeKey{}).(*Exchange)
	body, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	if x.Patch != nil {
		body = x.Patch(body)
	}
	gjson.ParseBytes(e.Extra).ForEach(func(key, value gjson.Result) bool {
		body = Set(body, gjson.Escape(key.Str), []byte(value.Raw))
		return true
	})
	parts := [][]byte{body}
	if x.Tools != nil {
		// The tools go first, so that every request starts with the same bytes.
		parts = [][]byte{[]byte(`{"tools":`), x.Tools, []byte(","), body[1:]}
	}
	if x.Response, err = e.Send(req, parts...); err != nil {
		return nil, err
	}
	reply := x.Response.Body
	if x.Mend != nil {
		reply = x.Mend(reply)
	}
	header := http.Header{"Content-Type": {"application/json"}} // Send has checked that it is
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(bytes.NewReader(reply))}, nil
}

// SetTemperature adds the endpoint's temperature to a request, as the SDKs drop 0 or lack the field.
func (e *Endpoint) SetTemperature(body []byte) []byte {
	if e.Temperature == nil {
		return body
	}
	return Set(body, "temperature", source.Encode(*e.Temperature))
}

// Set puts raw JSON at a path. That fails only for a malformed path, and ours are fixed.
func Set(body []byte, path string, raw []byte) []byte {
	patched, err := sjson.SetRawBytes(body, path, raw)
	if err != nil {
		return body
	}
	return patched
}
