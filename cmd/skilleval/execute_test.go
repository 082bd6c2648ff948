package main

import (
	"os"

	"skilleval/internal/mcpshop"
)

// Scripts have this binary on their PATH as skilleval; with SHOP_LOG set, it is an MCP server.
func init() {
	if os.Getenv("SHOP_LOG") != "" {
		mcpshop.Main()
		os.Exit(0)
	}
}
