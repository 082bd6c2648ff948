package harness

import (
	"cmp"
	"context"
	"strings"

	"skilleval/datasets/skills"
	"skilleval/replay/execute"
	"skilleval/replay/models"
)

const mcpPrefix = "mcp:"

// LoadLibrary reads the skills that c names. It returns nil if c names none, as when every case
// carries its own. With an error it may still return the skills that could be read.
func (c *Config) LoadLibrary(ctx context.Context) (*skills.Library, error) {
	switch ref, path, git := skills.GitRef(c.Skills); {
	case c.Library != nil:
		return c.Library, c.Library.Check()
	case c.Skills == "":
		return nil, nil
	case git:
		return skills.LoadGit(ctx, ref, cmp.Or(path, c.skillsHome, "."))
	case strings.HasPrefix(c.Skills, mcpPrefix):
		server, err := c.libraryServer(strings.TrimPrefix(c.Skills, mcpPrefix))
		if err != nil {
			return nil, err
		}
		defer server.Close()
		return server.Library(ctx)
	}
	return skills.Load(c.Skills)
}

// libraryServer reads what follows "mcp:": a server's name, a URL or a command line. A bare word
// is always a name, so that a misspelt one starts no program.
func (e *Execution) libraryServer(ref string) (*execute.Server, error) {
	switch _, named := e.MCP[ref]; {
	case named || !strings.ContainsAny(ref, ` /\`):
		return e.server(ref)
	case models.Host(ref) != "":
		return Connection{URL: ref}.server("", e.Dir)
	}
	return Connection{Command: []string{ref}}.server("", e.Dir)
}
