package importers

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// toolset is the tools that one request offered.
type toolset struct {
	byName map[string]*skills.Skill
	hosted bool // one of them loads skills
}

// toolbox gathers the tool definitions of a log.
type toolbox struct {
	sets    map[uint64]*toolset // by their text, as every request repeats them
	library []*skills.Skill
	byName  map[string]*skills.Skill
	changed map[string]bool
}

// Bounds on what a log with ever new tools can make us hold.
const (
	maxToolsets = 200
	maxTools    = 10_000
)

func (b *toolbox) add(list gjson.Result) *toolset {
	key := hash(list.Raw)
	if set := b.sets[key]; set != nil {
		return set
	}
	if b.sets == nil {
		b.byName, b.changed = map[string]*skills.Skill{}, map[string]bool{}
	}
	if b.sets == nil || len(b.sets) > maxToolsets {
		b.sets = map[uint64]*toolset{}
	}
	set := &toolset{byName: map[string]*skills.Skill{}}
	b.sets[key] = set
	for _, item := range embedded(list).Array() {
		for _, definition := range first(item, "tool.json_schema", "function_declarations", "functionDeclarations", "@this").Array() {
			if skill := readTool(embedded(definition)); skill != nil {
				set.byName[skill.Name], set.hosted = skill, set.hosted || slices.Contains(loaders, skill.Name)
				b.remember(skill)
			}
		}
	}
	return set
}

func readTool(definition gjson.Result) *skills.Skill {
	if inner := definition.Get("function"); inner.IsObject() {
		definition = inner
	}
	skill := &skills.Skill{Name: strings.Clone(definition.Get("name").Str), Description: strings.Clone(definition.Get("description").Str)}
	if skill.Name == "" {
		return nil // a provider's own tool, such as web search
	}
	schema := embedded(first(definition, "parameters", "input_schema", "inputSchema", "parameters_json_schema", "parametersJsonSchema"))
	if n := source.FromJSON([]byte(schema.Raw)); n.Is(source.Object) {
		skills.Normalize(n)
		skill.Input = n.JSON()
	}
	return skill
}

// remember keeps the latest definition of each tool.
func (b *toolbox) remember(skill *skills.Skill) {
	switch known := b.byName[skill.Name]; {
	case known == nil && len(b.library) < maxTools:
		b.byName[skill.Name] = new(*skill)
		b.library = append(b.library, b.byName[skill.Name])
	case known != nil && (known.Description != skill.Description || normalized(string(known.Input)) != normalized(string(skill.Input))):
		*known, b.changed[skill.Name] = *skill, true
	}
}

// The faults of a call.
const (
	FaultUnknown = "the model called a tool that it was not offered"
	FaultJSON    = "the model's arguments are not a JSON object"
	FaultSchema  = "the model's arguments do not satisfy the tool's schema"
)

func (s *toolset) fault(call chat.Call) string {
	skill, args := s.byName[call.Name], source.FromJSON([]byte(call.Args))
	switch {
	case call.Name == "" || call.Name == skills.None || skill == nil && len(s.byName) > 0:
		return FaultUnknown
	case call.Args == "":
		return ""
	case !args.Is(source.Object):
		return FaultJSON
	case skill != nil:
		if schema, err := skills.Compile(skill.Input); err == nil && schema.Check(args) != nil {
			return FaultSchema
		}
	}
	return ""
}

// Library returns the tools that the logs define, each as it was last defined.
func (l *Log) Library() *skills.Library { return skills.NewLibrary(l.tools.library...) }

// libraryFile returns the library as an OpenAI tools list.
func (l *Log) libraryFile() ([]byte, error) {
	type function struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters,omitempty"`
	}
	type tool struct {
		Type     string   `json:"type"`
		Function function `json:"function"`
	}
	var list []tool
	for _, s := range l.tools.library {
		list = append(list, tool{"function", function{s.Name, s.Description, s.Input}})
	}
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	err := enc.Encode(list)
	return []byte(b.String()), err
}

// System returns the commonest system prompt, or "".
func (l *Log) System() (system string) {
	for text, count := range l.systems {
		if cmp.Or(count-l.systems[system], strings.Compare(system, text)) > 0 {
			system = text
		}
	}
	if l.options.NoRedact {
		return system
	}
	return new(redactor).text(system)
}
