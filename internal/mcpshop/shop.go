// Package mcpshop is an MCP server for tests. It runs the refund skills of the example library.
package mcpshop

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

// New returns the server, which lists two tools a page and tells note of each call.
func New(note func(line string)) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "shop", Version: "1"}, &mcp.ServerOptions{PageSize: 2})
	add := func(name, description, properties string, readOnly bool, run func(context.Context, gjson.Result) (string, error)) {
		server.AddTool(&mcp.Tool{
			Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: readOnly},
			InputSchema: json.RawMessage(`{"type":"object","properties":{"order_no":{"type":"string"}` + properties + `},"required":["order_no"]}`),
		}, func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			note(name + " " + string(request.Params.Arguments))
			var result mcp.CallToolResult
			if value, err := run(ctx, gjson.ParseBytes(request.Params.Arguments)); err != nil {
				result.SetError(err)
			} else {
				result.StructuredContent, result.Content = json.RawMessage(value), []mcp.Content{&mcp.TextContent{Text: value}}
			}
			return &result, nil
		})
	}
	add("verify_owner", "Verify that an email belongs to the owner of an order.", `,"email":{"type":"string"}`, true,
		func(_ context.Context, args gjson.Result) (string, error) {
			return fmt.Sprintf(`{"ok":%t}`, args.Get("email").Str != "guest@example.com"), nil
		})
	var tried sync.Map
	add("issue_refund", "Refund money for an order.", `,"amount":{"type":"number"}`, false,
		func(_ context.Context, args gjson.Result) (string, error) {
			order := args.Get("order_no").Str
			if _, again := tried.LoadOrStore(order, true); order == "D99745048" && !again {
				return "", errors.New("the bank timed out; nothing was paid")
			}
			return `{"refund_id":"R2041","ledger":9007199254740993}`, nil
		})
	add("orders.status", "查询订单状态。", "", true, func(ctx context.Context, args gjson.Result) (string, error) {
		switch args.Get("order_no").Str {
		case "slow":
			<-ctx.Done()
			return "", ctx.Err()
		case "crash":
			fmt.Fprintln(os.Stderr, "out of memory")
			os.Exit(7)
		}
		return `{"status":"已发货"}`, nil
	})
	return server
}

// Main serves over standard input and output. It notes its start and each call in the file that
// SHOP_LOG names, if any.
func Main() {
	note := func(line string) {
		if log, err := os.OpenFile(os.Getenv("SHOP_LOG"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
			defer log.Close()
			fmt.Fprintln(log, line)
		}
	}
	note("start")
	if err := New(note).Run(context.Background(), &mcp.StdioTransport{}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
