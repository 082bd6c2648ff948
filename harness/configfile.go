package harness

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay/models"
)

// ConfigFile is the name of the optional config.
const ConfigFile = "skilleval.yaml"

// LoadConfig reads a skilleval.yaml. Its paths are relative to its own folder.
func LoadConfig(path string) (Config, error) {
	var c Config
	text, err := source.ReadText(path)
	if err != nil {
		return c, err
	}
	docs, err := source.ParseYAML(text)
	if err != nil {
		return c, source.AsProblem(path, err)
	}
	d := decoder{file: path}
	for _, doc := range docs {
		doc.Key = "the config"
		d.decode(doc, reflect.ValueOf(&c).Elem())
	}
	dir := filepath.Dir(path)
	paths := []*string{&c.System, &c.PriceFile, &c.Out, &c.Replay, &c.Reuse, &c.Baseline}
	if !strings.HasPrefix(c.Skills, "git:") && !strings.HasPrefix(c.Skills, "mcp:") {
		paths = append(paths, &c.Skills)
	}
	for _, list := range [][]string{c.Cases, c.Report} {
		for i := range list {
			paths = append(paths, &list[i])
		}
	}
	for _, p := range paths {
		if *p != "" && !filepath.IsAbs(*p) {
			*p = filepath.Join(dir, *p)
		}
	}
	c.Dir = dir
	return c, d.problems.Err()
}

// Override gives c the values that from has under the keys, as flags win over the file.
func (c *Config) Override(from Config, keys []string) {
	if _, _, git := skills.GitRef(c.Skills); !git && c.Skills != "" {
		c.skillsHome = c.Skills
	}
	mine, theirs := fieldsByKey(reflect.ValueOf(c).Elem()), fieldsByKey(reflect.ValueOf(&from).Elem())
	c.Models = maps.Clone(c.Models)
	for _, key := range keys {
		key = strings.ReplaceAll(key, "-", "_")
		if field, ok := mine[key]; ok {
			field.Set(theirs[key])
		}
	}
	// A flag is about the model under test, and so wins over that model's own entry too.
	for name, m := range c.Models {
		for key, field := range fieldsByKey(reflect.ValueOf(&m).Elem()) {
			tested := name == c.Model || name != c.Judge && name != c.Embeddings
			if tested && key != "model" && slices.Contains(keys, strings.ReplaceAll(key, "_", "-")) {
				field.SetZero()
			}
		}
		c.Models[name] = m
	}
}

func fieldsByKey(v reflect.Value) map[string]reflect.Value {
	fields := map[string]reflect.Value{}
	for _, f := range reflect.VisibleFields(v.Type()) {
		if key, _, _ := strings.Cut(f.Tag.Get("json"), ","); key != "" && key != "-" {
			fields[key] = v.FieldByIndex(f.Index)
		}
	}
	return fields
}

// decoder fills a struct from a tree, and places each mistake. yaml.v3's own decoding would take
// 1.9 for the integer 1, and could not suggest a key.
type decoder struct {
	file     string
	problems source.Problems
}

func (d *decoder) fail(n *source.Node, format string, args ...any) {
	d.problems.Add(source.Pos{File: d.file, Line: n.Line}, format, args...)
}

func (d *decoder) decode(n *source.Node, v reflect.Value) {
	need := func(ok bool, what string) bool {
		if !ok {
			d.fail(n, "%s must be %s", n.Key, what)
		}
		return ok
	}
	if n.Is(source.Null) {
		return
	}
	switch target := v.Addr().Interface().(type) {
	case **source.Node:
		if need(n.Is(source.Object), "a mapping") {
			*target = n
		}
	case *time.Duration:
		var err error
		*target, err = ParseDuration(n.Str())
		need(err == nil, "a time such as 30s or 2m")
	case *string:
		*target = n.Str()
		need(n.Scalar(), "text")
	case *bool:
		var ok bool
		*target, ok = n.Truth()
		need(ok, "true or false")
	case *int:
		var err error
		*target, err = strconv.Atoi(n.Str())
		need(err == nil, "a whole number")
	case *float64:
		var err error
		*target, err = ParseNumber(n.Str())
		need(err == nil, "a number")
	case *models.Price:
		if need(n.Get("input") != nil && n.Get("output") != nil, "a price with input and output, in USD per million tokens") {
			d.members(n, v)
		}
	default:
		d.container(n, v, need)
	}
}

func (d *decoder) container(n *source.Node, v reflect.Value, need func(bool, string) bool) {
	switch kind := v.Kind(); {
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem())
	case kind == reflect.Slice:
		items := n.Items
		if !n.Is(source.List) {
			items = []*source.Node{n}
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			item.Key = n.Key
			d.decode(item, v.Index(i))
		}
	case !need(n.Is(source.Object), "a mapping"):
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, m := range n.Items {
			value := reflect.New(v.Type().Elem()).Elem()
			if d.decode(m, value); m.Is(source.Null) {
				d.fail(m, "%s has no value", m.Key)
			}
			v.SetMapIndex(reflect.ValueOf(m.Key), value)
		}
	default:
		d.members(n, v)
	}
}

func (d *decoder) members(n *source.Node, v reflect.Value) {
	fields := fieldsByKey(v)
	for _, m := range n.Items {
		if field, ok := fields[strings.ReplaceAll(m.Key, "-", "_")]; ok {
			d.decode(m, field)
		} else if m.Key == "key" || m.Key == "api_key" {
			d.fail(m, "a key does not belong in a file; name its variable with key_env")
		} else {
			d.fail(m, "unknown key %q%s", m.Key, source.Choices(m.Key, slices.Sorted(maps.Keys(fields))))
		}
	}
}

// ParseNumber reads a number, which may be written as 85% or $2.50.
func ParseNumber(text string) (float64, error) {
	digits, percent := strings.CutSuffix(strings.TrimPrefix(strings.TrimSpace(text), "$"), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return 0, fmt.Errorf("%q is not a number", text)
	}
	if percent {
		value /= 100
	}
	return value, nil
}

// ParseDuration reads a time such as 90s or 2m; a bare number is seconds.
func ParseDuration(text string) (time.Duration, error) {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	return time.ParseDuration(text)
}
