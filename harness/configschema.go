package harness

import (
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"skilleval/datasets/source"
)

// ConfigSchema returns a JSON Schema of skilleval.yaml, for editors. It is derived from Config,
// so it cannot fall behind; describe gives the help text of a top-level key.
func ConfigSchema(describe func(key string) string) ([]byte, error) {
	schema := schemaOf(reflect.TypeFor[Config](), 0)
	schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", ConfigFile
	for key, property := range schema.Properties {
		property.Description = describe(key)
	}
	return json.MarshalIndent(schema, "", "  ")
}

// schemaOf describes what the config's decoder takes for a type.
func schemaOf(t reflect.Type, depth int) *jsonschema.Schema {
	const deepest = 6 // a price holds a price
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[*source.Node]() || depth > deepest && kind == reflect.Struct:
		return &jsonschema.Schema{Type: "object"}
	case t == reflect.TypeFor[time.Duration](), kind == reflect.String:
		return &jsonschema.Schema{Types: []string{"string", "number"}}
	case kind == reflect.Float64:
		return &jsonschema.Schema{Types: []string{"number", "string"}, Pattern: `^\$?[0-9.]+ ?%?$`}
	case kind == reflect.Int:
		return &jsonschema.Schema{Type: "integer"}
	case kind == reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case kind == reflect.Pointer:
		return schemaOf(t.Elem(), depth+1)
	case kind == reflect.Slice:
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "array", Items: schemaOf(t.Elem(), depth+1)}, schemaOf(t.Elem(), depth+1)}}
	case kind == reflect.Map:
		return &jsonschema.Schema{Type: "object", AdditionalProperties: schemaOf(t.Elem(), depth+1)}
	}
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}}}
	for key, field := range fieldsByKey(reflect.New(t).Elem()) {
		schema.Properties[key] = schemaOf(field.Type(), depth+1)
		schema.Properties[strings.ReplaceAll(key, "_", "-")] = schemaOf(field.Type(), depth+1)
	}
	return schema
}
