package skills

import (
	"cmp"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"skilleval/datasets/source"
)

var (
	nameKeys    = []string{"skill_id", "id", "name"}
	inputKeys   = []string{"input_schema", "inputSchema", "parameters", "parametersJsonSchema"}
	outputKeys  = []string{"output_schema", "outputSchema"}
	wrapperKeys = []string{"tools", "skills", "functions", "function_declarations", "functionDeclarations", "result"}
)

// reader gathers skills and the mistakes in them.
type reader struct {
	file     string
	skills   []*Skill
	notes    []string
	problems source.Problems
}

func (r *reader) fail(n *source.Node, format string, args ...any) {
	r.problems.Add(source.Pos{File: r.file, Line: n.Line}, format, args...)
}

// Parse reads definitions in any of the JSON or YAML forms that Load takes. It may change n.
func Parse(file string, n *source.Node) (*Library, error) {
	r := reader{file: file}
	r.definitions(n)
	return r.finish()
}

// isDefinition reports whether n is one skill, rather than a collection of them.
func isDefinition(n *source.Node) bool {
	if n.Get("function").Is(source.Object) {
		return true
	}
	return n.Get(nameKeys...).Scalar() && unwrap(n) == nil && (n.Get("description") != nil || n.Get(inputKeys...) != nil)
}

// unwrap returns the collection inside {"tools": […]} and the like, or nil.
func unwrap(n *source.Node) *source.Node {
	for _, key := range wrapperKeys {
		inner := n.Get(key)
		// A manifest may list the names of the tools that its skill uses.
		names := len(inner.Each()) > 0 && inner.Is(source.List) && inner.Items[0].Scalar()
		if (inner.Is(source.List) || inner.Is(source.Object)) && !names && n.Get(inputKeys...) == nil {
			return inner
		}
	}
	return nil
}

func (r *reader) definitions(n *source.Node) {
	switch {
	case n.Is(source.List):
		for _, item := range n.Items {
			r.definitions(item)
		}
	case !n.Is(source.Object):
		r.fail(n, "expected a skill with a name and a description, found %s", n.Kind)
	case isDefinition(n):
		r.definition(n, "")
	case unwrap(n) != nil:
		if cursor := n.Get("nextCursor"); cursor.Str() != "" {
			r.fail(cursor, "this is one page of a longer tools/list result; join the pages and remove nextCursor")
		}
		r.definitions(unwrap(n))
	case n.Get("description", "type").Is(source.String) && (len(n.Items) == 1 || n.Get(inputKeys...) != nil || n.Get("type") != nil):
		r.fail(n, "this skill has no name")
	case n.Get(nameKeys...).Scalar():
		r.fail(n, "skill %q has no description", n.Get(nameKeys...).Str())
	default:
		r.namedMap(n)
	}
}

// namedMap reads {name: description} and {name: {description: …}}.
func (r *reader) namedMap(n *source.Node) {
	for _, m := range n.Items {
		switch {
		case m.Is(source.String):
			r.skills = append(r.skills, &Skill{
				Name: m.Key, Description: strings.TrimSpace(m.Text),
				Pos: source.Pos{File: r.file, Line: m.Line}, DescriptionLine: m.Line,
			})
		case m.Get("description") != nil || m.Get(inputKeys...) != nil:
			r.definition(m, m.Key)
		default:
			r.fail(m, "%q should hold a skill's description or definition, not %s", m.Key, m.Kind)
		}
	}
}

func (r *reader) definition(n *source.Node, name string) {
	if inner := n.Get("function"); inner.Is(source.Object) {
		n = inner
	}
	s := r.fields(n)
	// In a manifest that has both, the id is what is called and the name is a title.
	if s.Name = cmp.Or(name, strings.TrimSpace(n.Get(nameKeys...).Str())); s.Name == "" {
		r.fail(n, "this skill has no name")
		return
	}
	s.Body = n.Get("body", "instructions").Str()
	r.skills = append(r.skills, s)
}

// fields reads what a definition and a SKILL.md's frontmatter have in common.
func (r *reader) fields(n *source.Node) *Skill {
	meta := n.Get("metadata")
	field := func(keys ...string) *source.Node { return cmp.Or(n.Get(keys...), meta.Get(keys...)) }
	s := &Skill{
		Pos: source.Pos{File: r.file, Line: n.Line}, Fields: n,
		Description: r.prose(n.Get("description")),
		WhenToUse:   r.prose(n.Get("when_to_use", "when-to-use")),
		Version:     field("version").Str(),
		Owner:       strings.Join(words(field("owner")), " "),
		Tags:        words(field("tags")),
		Keywords:    words(field("keywords")),
		Priority:    r.priority(n.Get("priority")),
		TimeoutMS:   int(r.number(n.Get("timeout_ms"))),
		DependsOn:   dependencies(n.Get("depends_on")),
		Disabled:    !r.flag(n.Get("enabled"), true) || r.flag(n.Get("disabled"), false),
		ReadOnly:    r.flag(cmp.Or(n.Get("read_only"), n.Get("annotations").Get("readOnlyHint")), false),
		Manual:      r.flag(n.Get("disable-model-invocation", "manual"), false),
	}
	if d := n.Get("description"); d != nil {
		s.DescriptionLine = d.Line
	}
	r.schemas(s, n)
	return s
}

func (r *reader) schemas(s *Skill, n *source.Node) {
	if in := n.Get(inputKeys...); in.Is(source.Object) || in.Is(source.List) {
		s.Input = normalized(objectSchema(in))
	} else if in.Scalar() {
		r.fail(in, "%s must be a JSON Schema, not %s", in.Key, in.Kind)
	}
	if out := n.Get(outputKeys...); out.Is(source.Object) {
		s.Output = normalized(out)
	} else if out != nil && !out.Is(source.Null) {
		r.fail(out, "%s must be a JSON Schema, not %s", out.Key, out.Kind)
	}
}

func normalized(schema *source.Node) json.RawMessage {
	Normalize(schema)
	return schema.JSON()
}

func (r *reader) prose(n *source.Node) string {
	if n.Is(source.List) && !slices.ContainsFunc(n.Items, func(item *source.Node) bool { return !item.Scalar() }) {
		return strings.Join(words(n), "\n")
	}
	if n.Is(source.Object) || n.Is(source.List) {
		r.fail(n, "%s must be text, not %s; put it in quotes", n.Key, n.Kind)
	}
	if n != nil && n.Cut {
		r.notes = append(r.notes, fmt.Sprintf(`%s:%d: the %s ends at " #", where a YAML comment starts; quote it to keep the rest`, r.file, n.Line, n.Key))
	}
	return strings.TrimSpace(n.Str())
}

func (r *reader) flag(n *source.Node, otherwise bool) bool {
	if n == nil || n.Is(source.Null) {
		return otherwise
	}
	value, ok := n.Truth()
	if !ok {
		r.fail(n, "%s must be true or false", n.Key)
	}
	return value
}

func (r *reader) priority(n *source.Node) float64 {
	if rank := slices.Index([]string{"low", "medium", "high", "critical"}, strings.ToLower(n.Str())); rank >= 0 {
		return float64(rank - 1)
	}
	if !n.Is(source.Number) {
		return 0 // hosts ignore the field, so libraries hold labels such as "P0" in it
	}
	return r.number(n)
}

func (r *reader) number(n *source.Node) float64 {
	if n == nil || n.Is(source.Null) {
		return 0
	}
	value, err := strconv.ParseFloat(n.Str(), 64)
	if err != nil || !json.Valid([]byte(n.Str())) {
		r.fail(n, "%s must be a number", n.Key)
		return 0
	}
	return value
}

// words reads a list, or text separated by commas.
func words(n *source.Node) []string {
	list := strings.FieldsFunc(n.Str(), func(c rune) bool { return c == ',' || c == '，' })
	for _, item := range n.Each() {
		list = append(list, item.Str())
	}
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
	}
	return slices.DeleteFunc(list, func(w string) bool { return w == "" })
}

// dependencies reads ["a", "b@^1.2", "c >= 2", {name: d, version: ~1}] and {a: "^1"}.
func dependencies(n *source.Node) []Dependency {
	items := n.Each()
	if n.Scalar() {
		items = []*source.Node{n}
	}
	var deps []Dependency
	for _, item := range items {
		switch {
		case n.Is(source.Object):
			deps = append(deps, Dependency{item.Key, item.Str()})
		case item.Get(nameKeys...) != nil:
			deps = append(deps, Dependency{item.Get(nameKeys...).Str(), item.Get("version", "version_range", "range").Str()})
		case item.Is(source.Object):
			deps = append(deps, dependencies(item)...)
		default:
			name, version := item.Str(), ""
			if i := strings.IndexAny(name, "@<>=^~"); i > 0 {
				name, version = name[:i], strings.TrimPrefix(name[i:], "@")
			}
			deps = append(deps, Dependency{strings.TrimSpace(name), strings.TrimSpace(version)})
		}
	}
	return deps
}

// finish checks the skills as a set. The library is returned even when it has problems.
func (r *reader) finish() (*Library, error) {
	faults := make([]source.Problems, len(r.skills))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	first := map[string]*Skill{}
	for i, s := range r.skills {
		if other := first[s.Name]; other != nil {
			faults[i].Add(s.Pos, "skill %q is also defined at %s; rename one", s.Name, other.Pos)
		} else {
			first[s.Name] = s
		}
		if s.Name == None || s.Name == "" {
			faults[i].Add(s.Pos, "a skill cannot be called %q, which means no skill in a case", s.Name)
		}
		if s.Input == nil && s.Output == nil {
			continue
		}
		group.Go(func() error {
			if _, err := Compile(s.Input); err != nil {
				faults[i].Add(s.Pos, "invalid input schema of %q: %v", s.Name, err)
			}
			if _, err := Compile(s.Output); err != nil {
				faults[i].Add(s.Pos, "invalid output schema of %q: %v", s.Name, err)
			}
			return nil
		})
	}
	_ = group.Wait() // the faults are in the slice
	return &Library{Skills: r.skills, Notes: r.notes}, append(r.problems, slices.Concat(faults...)...).Err()
}

// Check reports the mistakes in a library that was built in Go rather than read.
func (l *Library) Check() error {
	r := reader{skills: l.Skills}
	_, err := r.finish()
	return err
}
