package execute

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/internal/process"
	"skilleval/replay/models"
)

const (
	// startTimeout is long because npx and uvx first fetch the server.
	startTimeout = 2 * time.Minute
	// stopGrace is how long a server has to end by itself once its input is closed.
	stopGrace = time.Second
)

// Server is an MCP server, which is started or joined at its first use and shared by all calls.
type Server struct {
	Name string // the config's, if any: an address or a command line could hold a secret
	// Command, which runs in Dir, or else HTTP, is the way to it.
	Command *Command
	Dir     string
	HTTP    *HTTP

	once     sync.Once
	err      error
	session  *mcp.ClientSession
	tools    []string        // as JSON
	readOnly map[string]bool // by name, for every tool
	stderr   tail
	stop     func() // ends the process
}

func (s *Server) String() string { return strings.TrimSpace("the MCP server " + s.Name) }

// Library returns the server's tools as skills.
func (s *Server) Library(ctx context.Context) (*skills.Library, error) {
	if err := s.Start(ctx); err != nil {
		return nil, err
	}
	place := "mcp:" + cmp.Or(s.Name, "server")
	list, err := source.ParseJSON("[" + strings.Join(s.tools, ",") + "]")
	if err != nil {
		return nil, source.AsProblem(place, err)
	} else if len(s.tools) == 0 {
		return nil, fmt.Errorf("%s has no tools", s)
	}
	library, err := skills.Parse(place, list)
	for _, skill := range library.All() {
		skill.Line, skill.DescriptionLine = 0, 0
	}
	return library, err
}

// Close ends the session, and the server's processes if they are ours.
func (s *Server) Close() {
	s.once.Do(func() { s.err = errors.New("the server is closed") })
	if s.stop != nil {
		s.stop()
	}
	if s.session != nil {
		_ = s.session.Close() // a server's trouble in ending says nothing about the run
	}
}

// Start joins the server, if that is not yet done, and lists its tools.
func (s *Server) Start(ctx context.Context) error {
	s.once.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, startTimeout)
		defer cancel()
		if err := s.connect(ctx); err != nil && s.Command != nil {
			s.err = s.trouble(models.Fatal, "did not start, or wrote something other than MCP to standard output", err)
		} else if err != nil {
			s.err = s.trouble(models.Fatal, "could not be joined; check its headers and its url, which usually ends in /mcp", err)
		} else if err := s.list(ctx); err != nil {
			s.err = s.trouble(models.Fatal, "did not list its tools", err)
		}
	})
	return s.err
}

func (s *Server) connect(ctx context.Context) (err error) {
	wire := &tap{}
	if s.Command != nil {
		wire.transport, err = s.spawn()
	} else {
		client := s.HTTP.client()
		client.Transport = versioned{s.HTTP, wire}
		wire.transport = &mcp.StreamableClientTransport{Endpoint: s.HTTP.URL, HTTPClient: client, DisableStandaloneSSE: true}
	}
	if err != nil {
		return err
	}
	// With no capabilities, a server cannot ask us for files, completions or a user's input.
	client := mcp.NewClient(&mcp.Implementation{Name: "skilleval", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
	s.session, err = client.Connect(ctx, wire, nil)
	return err
}

// spawn stands in for mcp.CommandTransport, which would leave the server's children running.
func (s *Server) spawn() (mcp.Transport, error) {
	life, kill := context.WithCancel(context.Background())
	cmd := s.Command.command(life, s.Dir, &s.stderr)
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr, cmd.Start()); err != nil {
		kill()
		return nil, err
	}
	s.stop = sync.OnceFunc(func() {
		defer kill()
		defer time.AfterFunc(stopGrace, kill).Stop()
		_ = stdin.Close()
		if err := process.Wait(cmd); err != nil && life.Err() == nil {
			fmt.Fprintf(&s.stderr, "(%v)", err)
		}
	})
	return &mcp.IOTransport{Reader: stdout, Writer: stdin}, nil
}

func (s *Server) list(ctx context.Context) error {
	s.readOnly = map[string]bool{}
	for cursors := []string{""}; ; {
		raw, err := tapped(ctx, func(ctx context.Context) error {
			_, err := s.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursors[len(cursors)-1]})
			return err
		})
		if err != nil {
			return err
		}
		page := gjson.ParseBytes(raw.Result)
		for _, tool := range page.Get("tools").Array() {
			s.tools = append(s.tools, tool.Raw)
			s.readOnly[tool.Get("name").Str] = tool.Get("annotations.readOnlyHint").Bool()
		}
		next := page.Get("nextCursor").Str
		if next == "" {
			return nil
		} else if slices.Contains(cursors, next) {
			return errors.New("its pages go round in a circle")
		}
		cursors = append(cursors, next)
	}
}

// trouble describes a fault of the server, with its last words and without its secrets.
func (s *Server) trouble(fault models.Fault, what string, err error) error {
	if s.Command != nil {
		if s.stop != nil {
			s.stop() // so that all it wrote has been read
		}
		return models.Errorf(fault, "%s", redact(s.Command, fmt.Sprintf("%s %s: %v\n%s", s, what, err, &s.stderr)))
	}
	if u, ok := errors.AsType[*url.Error](err); ok {
		err = u.Err
	}
	why := strings.ReplaceAll(err.Error(), s.HTTP.URL, models.Host(s.HTTP.URL))
	return models.Errorf(fault, "%s %s: %s", s, what, redact(s.HTTP, why))
}

// Tool is a tool of an MCP server.
type Tool struct {
	Server *Server
	Name   string
	// Named means that the user asked for this very tool. Otherwise it runs only if the server
	// itself marks it read-only, whatever a library or a run file says.
	Named bool
}

func (t Tool) prepare(ctx context.Context) (call, error) {
	s := t.Server
	if err := s.Start(ctx); err != nil {
		return nil, err
	}
	if readOnly, ok := s.readOnly[t.Name]; !ok {
		return nil, models.Errorf(models.Fatal, "%s has no tool %q%s", s, t.Name, source.Suggest(t.Name, slices.Sorted(maps.Keys(s.readOnly))))
	} else if !readOnly && !t.Named {
		return nil, models.Errorf(models.Fatal, "%s does not mark it read-only; to run it all the same, name it with --run-tool", s)
	}
	return t.call, nil
}

func (t Tool) given() []map[string]string {
	if t.Server.Command != nil {
		return t.Server.Command.given()
	}
	return t.Server.HTTP.given()
}

func (t Tool) call(ctx context.Context, args json.RawMessage) (output, error) {
	raw, err := tapped(ctx, func(ctx context.Context) error {
		_, err := t.Server.session.CallTool(ctx, &mcp.CallToolParams{Name: t.Name, Arguments: args})
		return err
	})
	switch refusal, refused := errors.AsType[*jsonrpc.Error](raw.Error); {
	case refused:
		return output{}, failure(refusal.Message)
	case err == nil:
		return toolOutput(gjson.ParseBytes(raw.Result))
	case ctx.Err() != nil:
		return output{}, err
	case raw.Result != nil:
		return output{}, models.Errorf(models.Rejected, "its result could not be used: %v", err)
	case t.Server.Command != nil || errors.Is(err, mcp.ErrConnectionClosed):
		return output{}, t.Server.trouble(models.Fatal, "has stopped", err)
	}
	return output{}, t.Server.trouble(models.Transient, "did not answer", err)
}

func toolOutput(result gjson.Result) (output, error) {
	var parts []string
	for _, part := range result.Get("content").Array() {
		text := part.Get("[text,resource.text].0")
		if !text.Exists() {
			// Models are shown text only, so they are told what there was.
			text.Str = "[" + strings.TrimSpace(part.Get("type").Str+" "+part.Get("[uri,resource.uri,mimeType].0").Str) + "]"
		}
		parts = append(parts, text.Str)
	}
	out, structured := output{text: strings.Join(parts, "\n")}, result.Get("structuredContent")
	if result.Get("isError").Bool() {
		return out, failure(cmp.Or(out.text, structured.Raw))
	} else if structured.Type != gjson.Null {
		out = output{text: structured.Raw, typed: true}
	}
	return out, nil
}
