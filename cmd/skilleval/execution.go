package main

// executionFlags say which skills may really run.
func (o *options) executionFlags() {
	f, c := o.cmd.Flags(), &o.flags
	f.BoolVar(&c.RunReadOnly, "run-read-only", false, "really run the MCP server's tools that are marked read-only")
	f.StringSliceVar(&c.RunTool, "run-tool", nil, "really run this `TOOL` of the MCP server, side effects and all (repeatable)")
	f.BoolVar(&c.MocksOnly, "mocks-only", false, "run no skill, whatever the config binds")
}
