package match

import (
	"fmt"
	"slices"
	"strings"

	"skilleval/datasets/source"
)

// place is where in a value a comparison is, and what the schema says of that spot.
type place struct {
	path    string
	root    *source.Node
	schemas []*source.Node
}

func (m Matcher) top() place {
	if m.Schema == nil {
		return place{}
	}
	return place{root: m.Schema.Root, schemas: []*source.Node{m.Schema.Root}}
}

func (p place) differs(wanted string, got *source.Node) string {
	return strings.TrimPrefix(p.path+": ", ": ") + "expected " + wanted + ", got " + Show(got)
}

func (p place) member(key string) place {
	return p.step(strings.TrimPrefix(p.path+"."+key, "."), func(s *source.Node) *source.Node {
		if property := s.Get("properties").Get(key); property != nil {
			return property
		}
		return s.Get("additionalProperties")
	})
}

func (p place) item(i int) place {
	return p.step(fmt.Sprintf("%s[%d]", p.path, i), func(s *source.Node) *source.Node {
		if prefix := s.Get("prefixItems").Each(); i < len(prefix) {
			return prefix[i]
		}
		return s.Get("items")
	})
}

func (p place) step(path string, child func(*source.Node) *source.Node) place {
	next := place{path: path, root: p.root}
	for _, s := range p.alternatives() {
		if c := child(s); c != nil {
			next.schemas = append(next.schemas, c)
		}
	}
	return next
}

// alternatives returns the schemas here, with those that they refer to or combine.
func (p place) alternatives() []*source.Node {
	all := slices.Clone(p.schemas)
	for i := 0; i < len(all); i++ {
		s := all[i]
		more := slices.Concat(s.Get("anyOf").Each(), s.Get("oneOf").Each(), s.Get("allOf").Each())
		if pointer, ok := strings.CutPrefix(s.Get("$ref").Str(), "#"); ok {
			target := p.root
			for _, key := range strings.Split(pointer, "/")[1:] {
				target = target.Get(key)
			}
			more = append(more, target)
		}
		for _, m := range more {
			if !slices.Contains(all, m) {
				all = append(all, m)
			}
		}
	}
	return all
}

// allows reports whether the schema names a type of that kind here.
func (p place) allows(kind source.Kind) bool {
	kinds := map[string]source.Kind{"string": source.String, "number": source.Number, "integer": source.Number, "boolean": source.Bool}
	return slices.ContainsFunc(p.alternatives(), func(s *source.Node) bool {
		t := s.Get("type")
		return slices.ContainsFunc(append(slices.Clone(t.Each()), t), func(name *source.Node) bool { return kinds[name.Str()] == kind }) ||
			slices.ContainsFunc(s.Get("enum").Each(), func(value *source.Node) bool { return value.Kind == kind })
	})
}

// sameScalar compares as JSON, except that where the schema rules out the type that YAML guessed
// for the expected value, that value is read as the schema's type.
func (p place) sameScalar(want, got *source.Node) bool {
	if want.Kind == got.Kind {
		return Equal(want, got)
	}
	if !want.Scalar() || !got.Scalar() || p.allows(want.Kind) || !p.allows(got.Kind) {
		return false
	}
	switch got.Kind {
	case source.Number:
		return sameNumber(want.Text, got.Text)
	case source.Bool:
		wanted, ok := want.Truth()
		return ok && want.Kind == source.String && wanted == strings.EqualFold(got.Text, "true")
	}
	return want.Text == got.Text || want.Kind == source.Bool && strings.EqualFold(want.Text, got.Text)
}
