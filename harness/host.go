package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/hosts"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
	"skilleval/replay/agents"
	"skilleval/reports"
	"skilleval/reports/runfile"
)

// hostLister returns how the host that s imitates lists skills, and notes what it leaves out.
func (s *session) hostLister() (replay.Lister, error) {
	host, err := hosts.Named(s.Host, cmp.Or(s.Models[s.Model].Model, s.recordedModelID(), s.Model))
	if err != nil {
		return nil, err
	}
	s.noteUnseen(host)
	return func(offered []*skills.Skill) (string, []string) { return host.List(offered).Text() }, nil
}

// recordedModelID is what the model's name stood for in the run that is replayed.
func (s *session) recordedModelID() string {
	if s.Replay == "" || s.recorded.Settings.Model != s.Model {
		return ""
	}
	return s.recorded.Settings.ModelID
}

// noteUnseen says which descriptions the host keeps from the model.
func (s *session) noteUnseen(host hosts.Host) {
	unseen, listed := map[hosts.Sight]map[string]bool{}, map[*skills.Library]bool{}
	for _, c := range s.cases {
		library := c.Library(s.library)
		if listed[library] {
			continue
		}
		listed[library] = true
		offers := [][]*skills.Skill{library.Enabled()}
		if s.TopK > 0 && s.TopK < len(offers[0]) {
			// What is offered together varies by case, so only each skill's own fate is certain.
			offers = slices.Collect(slices.Chunk(offers[0], 1))
		}
		for _, offer := range offers {
			for _, e := range host.List(offer) {
				if unseen[e.Sight] == nil {
					unseen[e.Sight] = map[string]bool{}
				}
				unseen[e.Sight][e.Skill.Name] = true
			}
		}
	}
	what := map[hosts.Sight]string{
		hosts.Cut: "saw the description cut for", hosts.NameOnly: "never saw the description of",
		hosts.Unlisted: "never saw the name or description of", hosts.Hidden: "never saw the name or description of",
	}
	for _, sight := range slices.Sorted(maps.Keys(what)) {
		if names := slices.Sorted(maps.Keys(unseen[sight])); len(names) > 0 {
			s.note("in %s the model %s %s (%s): %s", host.Title, what[sight], reports.Plural(len(names), "skill"), host.Why[sight], someOf(names))
		}
	}
	if s.TopK > 0 {
		s.note("with --top-k, %s's budget applies to the skills offered for each case, and may drop more", host.Title)
	}
}

func (s *session) note(format string, args ...any) {
	s.header.Notes = append(s.header.Notes, fmt.Sprintf(format, args...))
}

// someOf joins names, up to more than a library that is kept by hand has.
func someOf(names []string) string {
	const most = 100
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
}

// externalAgent returns the program that plays the cases, and fills in the header's Settings.Agent.
func (s *session) externalAgent() (replay.Agent, error) {
	if s.recorded != nil && s.Model == s.recorded.Settings.Agent {
		s.Model = "" // it was adopted from a run in which the agent chose its model
	}
	agent, settings := &recordedAgent{cases: map[string]string{}, recording: s.recording}, &s.header.Settings
	if len(s.Agent) == 0 { // a replay needs no program
		settings.Agent, s.header.Notes = s.recorded.Settings.Agent, slices.Clone(s.recorded.Notes)
	} else if program, err := s.program(); err != nil {
		return nil, err
	} else if settings.Agent = program.Name(); s.Replay == "" {
		agent.live = program
	}
	if s.recorded != nil && s.recorded.Settings.Agent != settings.Agent {
		return nil, fmt.Errorf("%s was played by %s, so it has no answers for this --agent", s.recorded.Path, cmp.Or(s.recorded.Settings.Agent, s.recorded.Settings.Model))
	}
	// A host loads instructions, as in catalog mode. That mode also keeps skills that are bound to run,
	// which no agent calls, from counting as completed.
	if settings.Agent == "claude" || settings.Agent == "codex" || len(s.executor.names) > 0 {
		settings.Mode = string(replay.Catalog)
	}
	settings.Model, settings.MaxTurns = cmp.Or(s.Model, settings.Agent), s.MaxTurns
	if id := cmp.Or(s.Models[s.Model].Model, s.recordedModelID()); id != s.Model {
		settings.ModelID = id
	}
	agent.identity, agent.system = source.Digest(settings.Agent, cmp.Or(settings.ModelID, settings.Model), strconv.Itoa(s.MaxTurns)), settings.System
	for _, c := range s.cases {
		agent.cases[c.ID] = c.Digest()
	}
	var err error
	s.modelPrice, err = s.price(settings.Model)
	return agent, err
}

// program checks the settings against the program that they name.
func (s *session) program() (*agents.Program, error) {
	m := s.Models[s.Model]
	program, err := agents.New(s.Agent, agents.Options{
		Model: cmp.Or(m.Model, s.Model), BaseURL: cmp.Or(m.BaseURL, s.BaseURL), Key: strings.TrimSpace(os.Getenv(m.KeyEnv)),
		System: s.header.Settings.System, MaxTurns: s.MaxTurns, Timeout: cmp.Or(s.Timeout, DefaultTimeout), Dir: s.Dir,
	})
	if err != nil {
		return nil, err
	}
	if host, err := hosts.Named(program.Host(), program.Model); err == nil {
		if program.Plain() {
			s.noteUnseen(host)
		}
		if err := s.checkHostCases(host); err != nil {
			return nil, err
		}
	}
	if s.API != "" || s.Temperature != nil || s.MaxTokens > 0 || cmp.Or(s.Mode, string(replay.Catalog)) != string(replay.Catalog) {
		s.warn("an agent makes its own requests, so --api, --mode, --temperature and --max-tokens do not apply")
	}
	switch {
	case s.Replay != "":
		return program, nil
	case s.Model == runfile.Lexical:
		return nil, errors.New("an agent cannot use the model bm25; give --model a language model, or set none")
	case s.Budget > 0:
		return nil, errors.New("--budget cannot hold an agent, which makes its own calls; bound it with --max-turns and --timeout, or at the provider")
	case m.KeyEnv != "" && program.Key == "":
		return nil, fmt.Errorf("%s needs a key: set %s", s.Model, m.KeyEnv)
	}
	return program, program.Check()
}

// checkHostCases deals with the cases that a host's command line cannot play as written.
func (s *session) checkHostCases(host hosts.Host) error {
	var problems source.Problems
	for _, c := range s.cases {
		for _, name := range slices.Sorted(maps.Keys(c.Results)) {
			if len(source.FromJSON(c.Results[name]).Get("$sequence").Each()) > 1 {
				problems.Add(c.Pos, "%s cannot be given a $sequence of results for %s; choose other cases with --tag, or use --host", host.Title, name)
			}
		}
	}
	if slices.ContainsFunc(s.cases, func(c *datasets.Case) bool { return len(c.History) > 0 }) {
		s.note("%s takes one message, so a case's history was given as a transcript before its request", host.Title)
	}
	return problems.Err()
}

// recordedAgent answers from a recording if that has the very trial, and otherwise from a program.
type recordedAgent struct {
	live      *agents.Program // nil to replay only
	system    string
	recording *runfile.Recording
	identity  string
	cases     map[string]string // digests by id
}

// WithSystem returns an agent like a, with another system prompt.
func (a *recordedAgent) WithSystem(system string) replay.Agent {
	other := *a
	if other.system = system; a.live != nil {
		other.live = new(*a.live)
		other.live.System = system
	}
	return &other
}

// digest notes the library by trial, since one run of blame holds many.
func (a *recordedAgent) digest(task replay.Task) string {
	return source.Digest(a.identity, a.system, task.Library.Digest(), a.cases[task.ID], strconv.FormatBool(task.Finish))
}

func (a *recordedAgent) recorded(task replay.Task) (replay.Trace, bool) {
	if a.recording == nil {
		return replay.Trace{}, false
	}
	trace, ok := a.recording.Trace(task.ID, a.cases[task.ID], task.Repeat)
	return trace, ok && len(trace.Turns) > 0 && trace.Turns[0].Digest == a.digest(task)
}

func (a *recordedAgent) Play(ctx context.Context, task replay.Task) (replay.Trace, error) {
	if trace, ok := a.recorded(task); ok {
		trace.Judged = nil
		for i := range trace.Turns {
			trace.Turns[i].Reused = true
		}
		return trace, nil
	}
	if a.live == nil {
		return replay.Trace{}, replay.ErrNotRecorded
	}
	trace, err := a.live.Play(ctx, task)
	if err == nil {
		if len(trace.Turns) == 0 {
			trace.Turns = []replay.Turn{{}} // it answered with no model
		}
		trace.Turns[0].Digest = a.digest(task)
	}
	return trace, err
}
