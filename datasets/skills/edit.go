package skills

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"skilleval/datasets/source"
)

// The fields that an Edit can name.
const (
	Added       = "added"
	Removed     = "removed"
	Description = "description"
	WhenToUse   = "when_to_use"
	Body        = "body"
	Parameter   = "parameter"
	InputSchema = "input_schema"
	OutSchema   = "output_schema"
	Metadata    = "metadata"
	Order       = "order"
)

// Edit is one difference between two libraries.
type Edit struct {
	Skill     string `json:"skill,omitempty"`
	Field     string `json:"field"`
	Parameter string `json:"parameter,omitempty"`
	Before    string `json:"before,omitempty"`
	After     string `json:"after,omitempty"`
	source.Pos
}

// Label names the edit in a few words.
func (e Edit) Label() string {
	return strings.Join(strings.Fields(e.Skill+" "+e.Field+" "+e.Parameter), " ")
}

// Edits lists what changed from base to candidate.
func Edits(base, candidate *Library) []Edit {
	var edits []Edit
	for _, after := range candidate.All() {
		before := base.Get(after.Name)
		if before == nil {
			edits = append(edits, Edit{Skill: after.Name, Field: Added, After: after.Summary(), Pos: after.Pos})
			continue
		}
		add := func(field, parameter, was, is string) {
			if was != is {
				edits = append(edits, Edit{after.Name, field, parameter, was, is, after.Pos})
				if field == Description {
					edits[len(edits)-1].Line = after.DescriptionLine
				}
			}
		}
		add(Description, "", before.Description, after.Description)
		add(WhenToUse, "", before.WhenToUse, after.WhenToUse)
		add(Body, "", before.Body, after.Body)
		if names, ok := editedParameters(before, after); ok {
			was, is := source.FromJSON(before.Input), source.FromJSON(after.Input)
			for _, name := range names {
				add(Parameter, name, parameterText(was, name), parameterText(is, name))
			}
		} else {
			add(InputSchema, "", string(before.Input), string(after.Input))
		}
		add(OutSchema, "", string(before.Output), string(after.Output))
		add(Metadata, "", metadataText(before), metadataText(after))
	}
	for _, before := range base.All() {
		if candidate.Get(before.Name) == nil {
			edits = append(edits, Edit{Skill: before.Name, Field: Removed, Before: before.Summary(), Pos: before.Pos})
		}
	}
	if !slices.Equal(shared(base, candidate), shared(candidate, base)) {
		edits = append(edits, Edit{Field: Order})
	}
	return edits
}

// shared lists the names of a that b has too, in a's order.
func shared(a, b *Library) []string {
	return slices.DeleteFunc(a.Names(), func(name string) bool { return b.Get(name) == nil })
}

// editedParameters lists the parameters that differ, if they account for the whole change.
func editedParameters(before, after *Skill) (names []string, ok bool) {
	if bytes.Equal(before.Input, after.Input) {
		return nil, true
	}
	was, is := source.FromJSON(before.Input), source.FromJSON(after.Input)
	if was == nil || is == nil {
		return nil, false
	}
	for _, p := range slices.Concat(is.Get("properties").Each(), was.Get("properties").Each()) {
		if !slices.Contains(names, p.Key) && parameterText(was, p.Key) != parameterText(is, p.Key) {
			names = append(names, p.Key)
		}
	}
	for _, schema := range []*source.Node{was, is} {
		schema.Delete("properties")
		schema.Delete("required")
	}
	return names, len(names) > 0 && was.Canonical() == is.Canonical()
}

func isRequired(schema *source.Node, name string) bool {
	return slices.ContainsFunc(schema.Get("required").Each(), func(n *source.Node) bool { return n.Text == name })
}

func parameterText(schema *source.Node, name string) string {
	text := string(schema.Get("properties").Get(name).JSON())
	if isRequired(schema, name) {
		text += " (required)"
	}
	return text
}

func metadataText(s *Skill) string {
	var parts []string
	add := func(key, value string) {
		if value != "" && value != "0" && value != "false" && value != "null" {
			parts = append(parts, key+": "+value)
		}
	}
	add("version", s.Version)
	add("owner", s.Owner)
	add("tags", strings.Join(s.Tags, ", "))
	add("keywords", strings.Join(s.Keywords, ", "))
	add("priority", strconv.FormatFloat(s.Priority, 'g', -1, 64))
	add("timeout_ms", strconv.Itoa(s.TimeoutMS))
	add("depends_on", string(source.Encode(s.DependsOn)))
	add("disabled", strconv.FormatBool(s.Disabled))
	add("read_only", strconv.FormatBool(s.ReadOnly))
	add("manual", strconv.FormatBool(s.Manual))
	add("manual in Codex", strconv.FormatBool(s.CodexManual))
	return strings.Join(parts, "; ")
}

// Mix returns base with only the given edits from Edits(base, candidate) made. A text edit takes
// its After, so it can be made in part.
func Mix(base, candidate *Library, edits []Edit) *Library {
	mixed := map[string]*Skill{}
	for _, s := range base.All() {
		copied := *s
		mixed[s.Name] = &copied
	}
	first, second := base, candidate
	for _, e := range edits {
		s, after := mixed[e.Skill], candidate.Get(e.Skill)
		switch e.Field {
		case Added:
			copied := *after
			mixed[e.Skill] = &copied
		case Removed:
			delete(mixed, e.Skill)
		case Order:
			first, second = candidate, base
		case Description:
			s.Description = e.After
		case WhenToUse:
			s.WhenToUse = e.After
		case Body:
			s.Body = e.After
		case Parameter:
			s.Input = mixParameter(s, after, e.Parameter)
		case InputSchema:
			s.Input = after.Input
		case OutSchema:
			s.Output = after.Output
		case Metadata:
			was := *s
			*s = *after
			s.Description, s.WhenToUse, s.Body, s.Input, s.Output = was.Description, was.WhenToUse, was.Body, was.Input, was.Output
		}
	}
	library := NewLibrary()
	for _, name := range mergeOrder(first, second) {
		if s := mixed[name]; s != nil {
			library.Skills = append(library.Skills, s)
		}
	}
	return library
}

// mergeOrder lists first's names, with each name that only second has after its neighbour there.
func mergeOrder(first, second *Library) []string {
	following, anchor := map[string][]string{}, ""
	for _, name := range second.Names() {
		if first.Get(name) != nil {
			anchor = name
		} else {
			following[anchor] = append(following[anchor], name)
		}
	}
	names := following[""]
	for _, name := range first.Names() {
		names = append(append(names, name), following[name]...)
	}
	return names
}

func mixParameter(s, after *Skill, name string) []byte {
	schema, from := source.FromJSON(s.Input), source.FromJSON(after.Input)
	if schema.Get("properties") == nil {
		schema.Set("properties", &source.Node{Kind: source.Object})
	}
	if p := from.Get("properties").Get(name); p != nil {
		schema.Get("properties").Set(name, p)
	} else {
		schema.Get("properties").Delete(name)
	}
	if wanted := isRequired(from, name); wanted != isRequired(schema, name) {
		names := slices.DeleteFunc(schema.Get("required").Each(), func(n *source.Node) bool { return n.Text == name })
		if wanted {
			names = append(names, source.Text(name))
		}
		schema.Set("required", &source.Node{Kind: source.List, Items: names})
	}
	return schema.JSON()
}
