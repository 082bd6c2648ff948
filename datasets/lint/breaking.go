package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// breaks lists the changes that would fail a caller of the skill as it was: an input that accepts
// less, or an output that promises less. What it cannot judge, such as allOf, it passes over.
func breaks(was, is *skills.Skill) []string {
	in := comparison{oldRoot: source.FromJSON(was.Input), newRoot: source.FromJSON(is.Input), open: map[[2]*source.Node]bool{}}
	out := comparison{oldRoot: source.FromJSON(was.Output), newRoot: source.FromJSON(is.Output), open: map[[2]*source.Node]bool{}, output: true}
	return slices.Concat(in.compare("input", in.oldRoot, in.newRoot), out.compare("output", out.oldRoot, out.newRoot))
}

type comparison struct {
	oldRoot, newRoot *source.Node
	output           bool
	// choosing means that faults may be set aside for another form's, so must be found afresh.
	choosing bool
	// open holds the pairs that need no further look, since a schema may refer to itself.
	open map[[2]*source.Node]bool
}

// resolve follows a schema's $ref within root.
func resolve(root, n *source.Node) *source.Node {
	for range source.MaxDepth {
		pointer, ok := strings.CutPrefix(n.Get("$ref").Str(), "#")
		if !ok {
			break
		}
		n = root
		for _, key := range strings.Split(pointer, "/")[1:] {
			n = n.Get(key)
		}
	}
	return n
}

func (c *comparison) compare(path string, was, is *source.Node) (found []string) {
	was, is = resolve(c.oldRoot, was), resolve(c.newRoot, is)
	if c.open[[2]*source.Node{was, is}] || was == nil && c.output || cmp.Or(was.Get("allOf"), is.Get("allOf")) != nil {
		return nil
	}
	c.open[[2]*source.Node{was, is}] = true
	defer func() { c.open[[2]*source.Node{was, is}] = len(found) == 0 || !c.choosing }()
	if cmp.Or(was.Get("anyOf", "oneOf"), is.Get("anyOf", "oneOf")) != nil && cmp.Or(was.Get("properties"), is.Get("properties")) == nil {
		return c.compareChoices(path, was, is)
	}
	// Every value that given allows must still suit taken.
	given, taken, words := was, is, [3]string{"no longer takes", "is now required", "tighter"}
	if c.output {
		given, taken, words = is, was, [3]string{"may now be", "is no longer required", "looser"}
	}
	if lost := lostValues(given, taken); lost != "" {
		return []string{fmt.Sprintf("%s %s %s", path, words[0], lost)}
	}
	if limit := tighterLimit(given, taken); limit != "" {
		found = append(found, fmt.Sprintf("%s has a %s %s", path, words[2], limit))
	}
	for _, p := range was.Get("properties").Each() {
		if now := is.Get("properties").Get(p.Key); now == nil {
			found = append(found, path+"."+p.Key+" is gone")
		} else {
			found = append(found, c.compare(path+"."+p.Key, p, now)...)
		}
	}
	for _, name := range texts(taken.Get("required")) {
		gone := was.Get("properties").Get(name) != nil && is.Get("properties").Get(name) == nil
		if !gone && !slices.Contains(texts(given.Get("required")), name) {
			found = append(found, path+"."+name+" "+words[1])
		}
	}
	if cmp.Or(was.Get("items"), is.Get("items")) != nil {
		found = append(found, c.compare(path+"[]", was.Get("items"), is.Get("items"))...)
	}
	return found
}

// compareChoices needs a counterpart for each form that a value may take.
func (c *comparison) compareChoices(path string, was, is *source.Node) []string {
	defer func(before bool) { c.choosing = before }(c.choosing)
	c.choosing = true
	given, taken := forms(was), forms(is)
	if c.output {
		given, taken = taken, given
	}
	for _, g := range given {
		var faults [][]string
		for _, t := range taken {
			if c.output {
				faults = append(faults, c.compare(path, t, g))
			} else {
				faults = append(faults, c.compare(path, g, t))
			}
		}
		if least := slices.MinFunc(faults, func(a, b []string) int { return len(a) - len(b) }); len(least) > 0 {
			return least
		}
	}
	return nil
}

// forms returns a schema's alternatives, with one for each of several types or listed values.
func forms(n *source.Node) []*source.Node {
	if choices := n.Get("anyOf", "oneOf").Each(); len(choices) > 0 {
		return choices
	}
	key, each := "type", n.Get("type").Each()
	if n.Get("enum") != nil {
		key, each = "const", n.Get("enum").Each()
	}
	if len(each) == 0 {
		return []*source.Node{n}
	}
	split := make([]*source.Node, len(each))
	for i, value := range each {
		split[i] = &source.Node{Kind: source.Object, Items: slices.Clone(n.Items)}
		split[i].Delete("enum")
		split[i].Set(key, value)
	}
	return split
}

// texts reads a scalar or a list of them.
func texts(n *source.Node) []string {
	if n.Scalar() {
		return []string{n.Text}
	}
	var list []string
	for _, item := range n.Each() {
		list = append(list, item.Str())
	}
	return list
}

// values lists all that a schema allows, or nothing if it gives no list.
func values(n *source.Node) []string {
	if only := n.Get("const"); only != nil {
		return []string{only.Canonical()}
	} else if n.Get("type").Str() == "null" {
		return []string{"null"}
	}
	var list []string
	for _, item := range n.Get("enum").Each() {
		list = append(list, item.Canonical())
	}
	return list
}

// lostValues names the values or types that given allows and taken does not.
func lostValues(given, taken *source.Node) string {
	have, keep := values(given), values(taken)
	if keep != nil && have != nil {
		return few(slices.DeleteFunc(have, func(v string) bool { return slices.Contains(keep, v) }))
	} else if keep != nil {
		return "values other than " + few(keep)
	}
	have, keep = texts(given.Get("type")), texts(taken.Get("type"))
	if keep == nil || have == nil && (values(given) != nil || slices.Contains(keep, "object")) {
		return ""
	} else if have == nil {
		return "types other than " + few(keep)
	}
	return few(slices.DeleteFunc(have, func(t string) bool {
		return slices.Contains(keep, t) || t == "integer" && slices.Contains(keep, "number")
	}))
}

// tighterLimit names a limit of taken that a value within given's may exceed.
func tighterLimit(given, taken *source.Node) string {
	if given == nil || values(given) != nil {
		return ""
	}
	for _, limit := range taken.Each() {
		now, notNumber := strconv.ParseFloat(limit.Str(), 64)
		before, unlimited := strconv.ParseFloat(given.Get(limit.Key).Str(), 64)
		tighter := false
		switch limit.Key {
		case "minLength", "minItems":
			tighter = now > before
		case "minimum", "exclusiveMinimum":
			tighter = notNumber == nil && (unlimited != nil || now > before)
		case "maximum", "exclusiveMaximum", "maxLength", "maxItems":
			tighter = notNumber == nil && (unlimited != nil || now < before)
		case "pattern":
			tighter = given.Get("pattern") == nil // whether one pattern admits less than another is beyond us
		}
		if tighter {
			return limit.Key
		}
	}
	return ""
}
