package skills

import (
	"slices"
	"strings"

	"skilleval/datasets/source"
)

// typeNames maps the type names of Python, Java and Gemini to JSON Schema's.
var typeNames = map[string]string{
	"dict": "object", "map": "object", "hashmap": "object",
	"list": "array", "tuple": "array", "arraylist": "array", "set": "array",
	"str": "string", "text": "string", "char": "string",
	"int": "integer", "long": "integer", "float": "number", "double": "number",
	"bool": "boolean", "none": "null",
}

// The keywords under which further schemas lie.
var (
	schemaMaps   = []string{"properties", "patternProperties", "$defs", "definitions", "dependentSchemas"}
	schemaLists  = []string{"anyOf", "oneOf", "allOf", "prefixItems"}
	schemaValues = []string{"items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"}
)

// Normalize rewrites a schema in place, from the dialects in common use to draft 2020-12.
func Normalize(n *source.Node) {
	if !n.Is(source.Object) {
		return
	}
	n.Delete("$schema")
	normalizeType(n)
	if items := n.Get("items"); items.Is(source.List) {
		n.Set("prefixItems", items)
		n.Delete("items")
		if rest := n.Get("additionalItems"); rest != nil {
			n.Set("items", rest)
		}
	}
	n.Delete("additionalItems")
	for _, pair := range [][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		if flag := n.Get(pair[0]); flag.Is(source.Bool) {
			n.Delete(pair[0])
			if on, _ := flag.Truth(); on && n.Get(pair[1]) != nil {
				n.Set(pair[0], n.Get(pair[1]))
				n.Delete(pair[1])
			}
		}
	}
	hoistRequired(n)
	for _, m := range n.Items {
		switch {
		case slices.Contains(schemaMaps, m.Key), slices.Contains(schemaLists, m.Key):
			for _, sub := range m.Items {
				Normalize(sub)
			}
		case slices.Contains(schemaValues, m.Key):
			Normalize(m)
		}
	}
	if nullable := n.Get("nullable"); nullable.Is(source.Bool) {
		n.Delete("nullable")
		if on, _ := nullable.Truth(); on {
			allowNull(n)
		}
	}
}

func normalizeType(n *source.Node) {
	t := n.Get("type")
	if t == nil {
		return
	}
	names := t.Items
	if t.Kind != source.List {
		names = []*source.Node{t}
	}
	for _, name := range names {
		if name.Kind == source.Null { // YAML reads an unquoted null as no value
			name.Kind, name.Text = source.String, "null"
		}
		name.Text = strings.ToLower(name.Text)
		if name.Text == "any" {
			n.Delete("type")
		} else if standard, ok := typeNames[name.Text]; ok {
			name.Text = standard
		}
	}
}

// hoistRequired moves a property's own `required: true` into its object's list.
func hoistRequired(n *source.Node) {
	var names []*source.Node
	add := func(name string) {
		if !slices.ContainsFunc(names, func(have *source.Node) bool { return have.Text == name }) {
			names = append(names, source.Text(name))
		}
	}
	list := n.Get("required")
	if list != nil && !list.Is(source.List) && !list.Is(source.Null) && !list.Is(source.Bool) {
		return // the compiler names this fault
	}
	for _, name := range list.Each() {
		add(name.Str())
	}
	for _, property := range n.Get("properties").Each() {
		if on, ok := property.Get("required").Truth(); ok {
			property.Delete("required")
			if on {
				add(property.Key)
			}
		}
	}
	if len(names) > 0 || list.Is(source.List) {
		n.Set("required", &source.Node{Kind: source.List, Items: names})
	} else {
		n.Delete("required")
	}
}

func allowNull(n *source.Node) {
	switch t := n.Get("type"); {
	case t.Is(source.String) && t.Text != "null":
		n.Set("type", &source.Node{Kind: source.List, Items: []*source.Node{source.Text(t.Text), source.Text("null")}})
	case t.Is(source.List) && !slices.ContainsFunc(t.Items, func(name *source.Node) bool { return name.Text == "null" }):
		t.Items = append(t.Items, source.Text("null"))
	}
	if enum := n.Get("enum"); enum.Is(source.List) && !slices.ContainsFunc(enum.Items, func(v *source.Node) bool { return v.Is(source.Null) }) {
		enum.Items = append(enum.Items, &source.Node{})
	}
	if options := n.Get("anyOf"); options.Is(source.List) {
		options.Items = append(options.Items, source.FromJSON([]byte(`{"type":"null"}`)))
	}
}

// objectSchema returns the schema of a skill's arguments, which may also be given as a map
// or a list of parameters.
func objectSchema(n *source.Node) *source.Node {
	if n.Is(source.Object) && isSchema(n) {
		if n.Get("type") == nil {
			n.Set("type", source.Text("object"))
		}
		return n
	}
	properties := &source.Node{Kind: source.Object}
	for _, p := range n.Items {
		name := p.Key
		if n.Kind == source.List {
			name = p.Get("name").Str()
			p.Delete("name")
		}
		if p.Is(source.String) { // city: string
			typed := &source.Node{Kind: source.Object}
			typed.Set("type", p)
			p = typed
		}
		properties.Set(name, p)
	}
	schema := &source.Node{Kind: source.Object, Line: n.Line}
	schema.Set("type", source.Text("object"))
	schema.Set("properties", properties)
	return schema
}

// isSchema tells a JSON Schema from a map of parameters, one of which may be called "type".
func isSchema(n *source.Node) bool {
	if t := n.Get("type"); t.Is(source.List) || slices.Contains([]string{"object", "dict"}, strings.ToLower(t.Str())) {
		return true
	}
	if p := n.Get("properties"); p.Is(source.Object) && !p.Get("type").Is(source.String) {
		return true
	}
	return n.Get("$schema", "$ref", "anyOf", "oneOf", "allOf") != nil
}
