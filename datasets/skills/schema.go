package skills

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"skilleval/datasets/source"
)

// Schema is a compiled JSON Schema. A nil Schema accepts everything.
type Schema struct {
	Root     *source.Node
	compiled *jsonschema.Schema
}

// schemas holds a func() (*Schema, error) for each schema text, so that each compiles once.
var schemas sync.Map

// Compile returns the compiled form of a normalised schema, or nil for no schema.
func Compile(raw json.RawMessage) (*Schema, error) {
	if len(raw) == 0 {
		return nil, nil
	}
	entry, ok := schemas.Load(string(raw))
	if !ok {
		entry, _ = schemas.LoadOrStore(string(raw), sync.OnceValues(func() (*Schema, error) { return compile(raw) }))
	}
	return entry.(func() (*Schema, error))()
}

const schemaURL = "skill:///schema.json"

func compile(raw json.RawMessage) (*Schema, error) {
	root, err := source.ParseJSON(string(raw))
	if err != nil {
		return nil, err
	}
	c := jsonschema.NewCompiler()
	c.UseLoader(noLoader{})
	c.UseRegexpEngine(compilePattern)
	if err := c.AddResource(schemaURL, root.Value()); err != nil {
		return nil, err
	}
	compiled, err := c.Compile(schemaURL)
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		return nil, explain(invalid.Err)
	} else if outside, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return nil, fmt.Errorf("$ref %q points outside the schema, and is never fetched; move it under $defs", strings.TrimPrefix(outside.URL, "skill:///"))
	} else if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), schemaURL, ""))
	}
	return &Schema{root, compiled}, nil
}

// noLoader replaces the default loader, which reads local files.
type noLoader struct{}

func (noLoader) Load(string) (any, error) { return nil, errors.ErrUnsupported }

// compilePattern prefers Go's linear-time engine; only lookaround and the like need backtracking.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if re, err := regexp.Compile(pattern); err == nil {
		return re, nil
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = time.Second
	return backtracking{re}, nil
}

type backtracking struct{ *regexp2.Regexp }

func (b backtracking) MatchString(s string) bool {
	ok, err := b.Regexp.MatchString(s)
	return ok && err == nil
}

// Check returns nil if the value satisfies the schema, or else says in one line how it does not.
func (s *Schema) Check(value *source.Node) error {
	if s == nil {
		return nil
	}
	if hasHugeNumber(value) {
		return errors.New("a number is too large to check")
	}
	return explain(s.compiled.Validate(value.Value()))
}

// hasHugeNumber finds exponents such as 1e999999, which exact arithmetic would spell out.
func hasHugeNumber(n *source.Node) bool {
	if n.Kind == source.Number {
		i := strings.IndexAny(n.Text, "eE")
		return i >= 0 && len(strings.TrimLeft(n.Text[i+1:], "+-0")) > 4
	}
	return slices.ContainsFunc(n.Items, hasHugeNumber)
}

// TakesArguments reports whether the schema names any argument.
func (s *Schema) TakesArguments() bool {
	return s != nil && (len(s.Root.Get("properties").Each()) > 0 || len(s.Root.Get("required").Each()) > 0 ||
		s.Root.Get("$ref", "anyOf", "oneOf", "allOf", "patternProperties") != nil)
}

var english = message.NewPrinter(language.English)

// explain flattens a validation error. The order is fixed, as the text goes into requests.
func explain(err error) error {
	root, ok := errors.AsType[*jsonschema.ValidationError](err)
	if !ok {
		return err
	}
	var lines []string
	var walk func(*jsonschema.ValidationError)
	walk = func(e *jsonschema.ValidationError) {
		for _, cause := range e.Causes {
			walk(cause)
		}
		if len(e.Causes) > 0 {
			return
		}
		sortProperties(e)
		line := e.ErrorKind.LocalizedString(english)
		if len(e.InstanceLocation) > 0 {
			line = strings.Join(e.InstanceLocation, ".") + ": " + line
		}
		lines = append(lines, line)
	}
	walk(root)
	slices.Sort(lines)
	lines = slices.Compact(lines)
	return errors.New(strings.Join(lines[:min(len(lines), 5)], "; "))
}

func sortProperties(e *jsonschema.ValidationError) {
	if extra, ok := e.ErrorKind.(*kind.AdditionalProperties); ok {
		slices.Sort(extra.Properties)
	}
}

// Typed returns arguments from a case with each unquoted number or boolean as text where the
// skill's schema says that the parameter is a string.
func (s *Skill) Typed(args json.RawMessage) json.RawMessage {
	var retype func(value, schema *source.Node)
	retype = func(value, schema *source.Node) {
		if value.Scalar() && schema.Get("type").Str() == "string" {
			value.Kind = source.String
		}
		for _, item := range value.Each() {
			retype(item, cmp.Or(schema.Get("properties").Get(item.Key), schema.Get("items")))
		}
	}
	value := source.FromJSON(args)
	retype(value, source.FromJSON(s.Input))
	return value.JSON()
}
