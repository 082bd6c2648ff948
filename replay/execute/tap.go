package execute

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// tap is an MCP transport that keeps responses as they came. The SDK decodes them into maps and
// floats, which would reorder a schema's properties and round a long id.
type tap struct {
	transport mcp.Transport
	mcp.Connection
	waiting sync.Map               // *slot by jsonrpc.ID
	version atomic.Pointer[string] // of the protocol, once it is agreed
}

type (
	slot    = atomic.Pointer[jsonrpc.Response]
	slotKey struct{}
)

// tapped returns the last response to the requests that ask makes, or the zero one.
func tapped(ctx context.Context, ask func(context.Context) error) (jsonrpc.Response, error) {
	var last slot
	last.Store(&jsonrpc.Response{})
	err := ask(context.WithValue(ctx, slotKey{}, &last))
	return *last.Load(), err
}

func (t *tap) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	t.Connection, err = t.transport.Connect(ctx)
	return t, err
}

func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	request, _ := message.(*jsonrpc.Request)
	if into, ok := ctx.Value(slotKey{}).(*slot); ok && request != nil && request.IsCall() {
		t.waiting.Store(request.ID, into)
	}
	return t.Connection.Write(ctx, message)
}

func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	if response, ok := message.(*jsonrpc.Response); ok {
		if into, ok := t.waiting.LoadAndDelete(response.ID); ok {
			into.(*slot).Store(response)
		} else if version := gjson.GetBytes(response.Result, "protocolVersion").Str; version != "" {
			t.version.Store(&version)
		}
	}
	return message, err
}

// versioned sends the agreed version over HTTP, which the SDK does only on a connection of its own.
type versioned struct {
	next http.RoundTripper
	tap  *tap
}

func (v versioned) RoundTrip(req *http.Request) (*http.Response, error) {
	const header = "Mcp-Protocol-Version"
	if version := v.tap.version.Load(); version != nil && req.Header.Get(header) == "" {
		req = req.Clone(req.Context())
		req.Header.Set(header, *version)
	}
	return v.next.RoundTrip(req)
}
