// Package skills reads skill libraries in the forms that people keep them, and compares them.
package skills

import (
	"encoding/json"
	"strings"
	"sync"

	"skilleval/datasets/source"
)

// None stands for "no skill" in a case, so no skill may have it as its name.
const None = "none"

// Skill is one thing that an agent can be routed to.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	WhenToUse   string `json:"when_to_use,omitempty"`
	Body        string `json:"body,omitempty"`
	// Input and Output are JSON Schemas of draft 2020-12, or nil.
	Input  json.RawMessage `json:"input_schema,omitempty"`
	Output json.RawMessage `json:"output_schema,omitempty"`

	Version   string       `json:"version,omitempty"`
	Owner     string       `json:"owner,omitempty"`
	Tags      []string     `json:"tags,omitempty"`
	Keywords  []string     `json:"keywords,omitempty"`
	Priority  float64      `json:"priority,omitempty"`
	TimeoutMS int          `json:"timeout_ms,omitempty"`
	DependsOn []Dependency `json:"depends_on,omitempty"`
	Disabled  bool         `json:"disabled,omitempty"`  // enabled: false, so never offered
	ReadOnly  bool         `json:"read_only,omitempty"` // MCP's readOnlyHint
	// Manual and CodexManual hide the skill from the model in Claude Code
	// (disable-model-invocation) and in Codex (agents/openai.yaml).
	Manual      bool `json:"manual,omitempty"`
	CodexManual bool `json:"codex_manual,omitempty"`

	source.Pos
	DescriptionLine int `json:"description_line,omitempty"`
	// Fields is the definition or frontmatter as it was read; a snapshot does not keep it.
	Fields *source.Node `json:"-"`
}

// Dependency is an entry of depends_on: a skill and, optionally, a range of its versions.
type Dependency struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
}

// Summary is the text by which a model chooses the skill.
func (s *Skill) Summary() string {
	if s.WhenToUse == "" {
		return s.Description
	}
	return strings.TrimSpace(s.Description + "\n" + s.WhenToUse)
}

// Library is an ordered set of skills. It must not be changed once it is in use.
type Library struct {
	Skills []*Skill
	// Notes says what was passed over or looked odd when the library was read.
	Notes []string

	once   sync.Once
	byName map[string]*Skill
	digest string
}

// NewLibrary returns a library of the skills, in that order.
func NewLibrary(skills ...*Skill) *Library { return &Library{Skills: skills} }

func (l *Library) index() {
	l.once.Do(func() {
		l.byName = make(map[string]*Skill, len(l.Skills))
		parts := make([]string, len(l.Skills))
		for i, s := range l.Skills {
			l.byName[s.Name] = s
			unplaced := *s
			unplaced.Pos, unplaced.DescriptionLine = source.Pos{}, 0
			parts[i] = string(source.Encode(unplaced))
		}
		l.digest = source.Digest(parts...)
	})
}

// All returns the skills; a nil library has none.
func (l *Library) All() []*Skill {
	if l == nil {
		return nil
	}
	return l.Skills
}

// Get returns the skill of that name, or nil.
func (l *Library) Get(name string) *Skill {
	if l == nil {
		return nil
	}
	l.index()
	return l.byName[name]
}

// Names lists the skills' names in order.
func (l *Library) Names() []string {
	names := make([]string, len(l.All()))
	for i, s := range l.All() {
		names[i] = s.Name
	}
	return names
}

// Enabled returns the skills that may be offered to a model.
func (l *Library) Enabled() []*Skill {
	var enabled []*Skill
	for _, s := range l.All() {
		if !s.Disabled {
			enabled = append(enabled, s)
		}
	}
	return enabled
}

// HasSchemas reports whether any skill declares its arguments.
func (l *Library) HasSchemas() bool {
	for _, s := range l.All() {
		if s.Input != nil {
			return true
		}
	}
	return false
}

// Digest identifies the library's content, wherever its files lie.
func (l *Library) Digest() string {
	if len(l.All()) == 0 {
		return ""
	}
	l.index()
	return l.digest
}

// MarshalJSON writes the library as a list of skills, which Load reads back.
func (l *Library) MarshalJSON() ([]byte, error) { return source.Encode(l.Skills), nil }

// UnmarshalJSON reads a snapshot that MarshalJSON wrote.
func (l *Library) UnmarshalJSON(data []byte) error {
	var list []Skill
	if err := json.Unmarshal(data, &list); err != nil {
		return err
	}
	for i := range list {
		l.Skills = append(l.Skills, &list[i])
	}
	return nil
}
