package harness

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/replay/execute"
)

// Execution says which skills really run. Mocked results win where a case has them.
type Execution struct {
	// Execute binds skills, by name, to what runs them.
	Execute map[string]Binding `json:"execute"`
	// MCP names servers, for Execute and for a Skills of mcp:NAME.
	MCP map[string]Connection `json:"mcp"`
	// RunReadOnly and RunTool run tools of the library's server: those marked read-only, and those named.
	RunReadOnly bool     `json:"run_read_only"`
	RunTool     []string `json:"run_tool"`
	// MocksOnly runs nothing, whatever else is set.
	MocksOnly bool `json:"mocks_only"`
	// Funcs implements skills in Go, by name.
	Funcs map[string]SkillFunc `json:"-"`
	// Dir is what relative paths in commands start from.
	Dir string `json:"-"`
}

// Binding is a command, an HTTP endpoint or a tool of an MCP server.
type Binding struct {
	Connection
	MCP     string        `json:"mcp"`
	Tool    string        `json:"tool"`    // the server's name for it, if not the skill's
	Timeout time.Duration `json:"timeout"` // wins over the skill's timeout_ms
}

// SkillFunc is a skill in Go. It returns a JSON value, or an error that the model is shown.
type SkillFunc = execute.Func

// executor is what runs a session's skills.
type executor struct {
	replay.Executor          // nil if nothing runs
	names           []string // the skills that it runs, sorted
	servers         map[string]*execute.Server
}

// recordedOnly stands for the skills that ran in a recording, and runs none.
type recordedOnly []string

func (r recordedOnly) Runs(skill string) bool { return slices.Contains(r, skill) }

func (recordedOnly) Execute(context.Context, *skills.Skill, json.RawMessage) (replay.Outcome, error) {
	return replay.Outcome{}, replay.ErrNotRecorded
}

// start joins the servers, so that a broken one is found before any token is spent.
func (e executor) start(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(e.servers)) {
		if err := e.servers[name].Start(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (e executor) close() {
	for _, server := range e.servers {
		server.Close()
	}
}

// openExecutor checks the bindings, and starts nothing.
func (s *session) openExecutor() (executor, error) {
	if s.Replay != "" {
		ran := s.recorded.Settings.Executed
		return executor{Executor: recordedOnly(ran), names: ran}, nil
	} else if s.MocksOnly {
		return executor{}, nil
	}
	b := binder{Execution: &s.Execution, bindings: execute.Bindings{}, servers: map[string]*execute.Server{}}
	errs := []error{b.bindLibrary(s.Skills, s.library)}
	for _, name := range slices.Sorted(maps.Keys(s.Execute)) {
		if err := b.bind(name, s.Execute[name]); err != nil {
			errs = append(errs, fmt.Errorf("execute: %s: %w", name, err))
		}
	}
	for name, f := range s.Funcs {
		if f != nil {
			b.bindings[name] = execute.Binding{Target: f}
		}
	}
	names := slices.Sorted(maps.Keys(b.bindings))
	if err := errors.Join(append(errs, s.checkBound(names))...); err != nil || len(names) == 0 {
		return executor{}, err
	}
	return executor{b.bindings, names, b.servers}, nil
}

// checkBound looks for bindings that would leave a skill mocked when it was meant to run.
func (s *session) checkBound(names []string) error {
	var problems source.Problems
	for _, name := range names {
		offered := func(c *datasets.Case) bool { return c.Skills.Get(name) != nil }
		if s.Only != "" || s.library.Get(name) != nil || slices.ContainsFunc(s.cases, offered) {
			continue
		}
		problems.Add(source.Pos{}, "%q is to be run, but the library has no such skill%s", name, source.Suggest(name, s.library.Names()))
	}
	if len(names) > 0 && s.mode() == replay.Catalog && slices.ContainsFunc(s.cases, func(c *datasets.Case) bool { return !c.Direct() }) {
		s.warn("in catalog mode a model only loads skills, so none is run for it; give --mode tools")
	}
	// One arm of a comparison may well lack a skill that another has.
	if s.Library != nil && len(problems) > 0 {
		s.warn(problems.Error())
		return nil
	}
	return problems.Err()
}

// binder turns an Execution into bindings, which share their servers.
type binder struct {
	*Execution
	bindings execute.Bindings
	servers  map[string]*execute.Server
}

// bindLibrary binds tools of the server that is the library, or else of the only one that is named.
func (b *binder) bindLibrary(path string, library *skills.Library) error {
	if !b.RunReadOnly && len(b.RunTool) == 0 {
		return nil
	}
	ref, ok := strings.CutPrefix(path, mcpPrefix)
	if !ok && len(b.MCP) != 1 {
		return errors.New("--run-read-only and --run-tool need --skills mcp:SERVER, or exactly one server under mcp in skilleval.yaml")
	} else if !ok {
		ref = slices.Collect(maps.Keys(b.MCP))[0]
	}
	var err error
	if b.servers[ref], err = b.libraryServer(ref); err != nil {
		return err
	}
	names := slices.Clone(b.RunTool)
	for _, skill := range library.All() {
		if b.RunReadOnly && skill.ReadOnly {
			names = append(names, skill.Name)
		}
	}
	if len(names) == 0 {
		return errors.New("--run-read-only: no skill is marked read-only; name those that may run with --run-tool")
	}
	for _, name := range names {
		b.bindings[name] = execute.Binding{Target: execute.Tool{Server: b.servers[ref], Name: name, Named: slices.Contains(b.RunTool, name)}}
	}
	return nil
}

func (b *binder) bind(skill string, to Binding) (err error) {
	binding := execute.Binding{Timeout: to.Timeout}
	switch {
	case to.Timeout < 0:
		return errors.New("the timeout cannot be negative")
	case to.MCP != "" && (to.Command != nil || to.URL != "" || to.Env != nil || to.Headers != nil):
		return errors.New("a server's command, url, env and headers belong in its entry under mcp")
	case to.MCP != "":
		if b.servers[to.MCP] == nil {
			if b.servers[to.MCP], err = b.server(to.MCP); err != nil {
				return err
			}
		}
		binding.Target = execute.Tool{Server: b.servers[to.MCP], Name: cmp.Or(to.Tool, skill), Named: true}
	case to.Tool != "" || to.Command == nil && to.URL == "":
		return errors.New("give command, url, or mcp with an optional tool")
	case to.Command != nil:
		binding.Target, err = to.command(b.Dir)
	default:
		binding.Target, err = to.http()
	}
	b.bindings[skill] = binding
	return err
}

// server returns a server that the config names, not yet started.
func (e *Execution) server(name string) (*execute.Server, error) {
	c, ok := e.MCP[name]
	if !ok {
		return nil, fmt.Errorf("no server %q is named under mcp in %s%s", name, ConfigFile, source.Suggest(name, slices.Sorted(maps.Keys(e.MCP))))
	}
	return c.server(name, e.Dir)
}
