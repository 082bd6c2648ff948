package source

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"
)

// ParseYAML parses every document in text. Its errors are Problems with a line and no file.
// An unquoted value that JSON would not take as a number, such as 02134 or a date, stays text.
func ParseYAML(text string) ([]*Node, error) {
	return parseYAML(text, 0)
}

func parseYAML(text string, linesBefore int) ([]*Node, error) {
	var docs []*Node
	c := yamlConverter{linesBefore: linesBefore}
	dec := yaml.NewDecoder(strings.NewReader(text))
	for {
		var doc yaml.Node
		if err := dec.Decode(&doc); errors.Is(err, io.EOF) {
			return docs, nil
		} else if err != nil {
			return nil, yamlProblem(err, text, linesBefore)
		}
		if err := c.measureAliases(&doc); err != nil {
			return nil, err
		}
		n, err := c.node(doc.Content[0], 0)
		if err != nil {
			return nil, err
		}
		if n.Kind != Null {
			docs = append(docs, n)
		}
	}
}

var (
	yamlErrorText = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	oddSeparator  = regexp.MustCompile(`(?m)^[- ]*[a-z_]+(：|:[\x{a0}\x{3000}])`)
)

func yamlProblem(err error, text string, linesBefore int) error {
	message, line := err.Error(), 1
	if m := yamlErrorText.FindStringSubmatch(message); m != nil {
		message = message[len(m[0]):]
		if n, err := strconv.Atoi(m[1]); err == nil {
			line = n
		}
	}
	switch odd := oddSeparator.FindStringIndex(text); {
	case strings.HasPrefix(text, "```"):
		message += "; remove the Markdown code fence"
	case odd != nil:
		line, message = 1+strings.Count(text[:odd[1]], "\n"), `a key must be followed by a plain colon and a plain space, not a full-width or no-break one`
	case strings.Contains(message, "mapping values are not allowed"):
		message += `; put a value that holds ": " in quotes`
	case strings.Contains(message, "expected ',' or"):
		message += "; inside { } or [ ], put text that holds ? , : or # in quotes"
	case strings.Contains(message, "cannot start any token"), strings.Contains(message, "tab character"):
		message += "; indent with spaces, not tabs, and quote a value that starts with @, ` or %"
	}
	return Problem{Pos{Line: linesBefore + line}, "invalid YAML: " + message}
}

// yamlConverter makes the checks that yaml.v3 leaves out when it decodes into a yaml.Node.
type yamlConverter struct{ linesBefore, aliased int }

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$`)

func (c *yamlConverter) node(y *yaml.Node, depth int) (*Node, error) {
	n := &Node{Line: c.linesBefore + y.Line}
	if depth > MaxDepth {
		return nil, tooDeep(n.Line)
	}
	switch y.Kind {
	case yaml.AliasNode:
		return c.node(y.Alias, depth+1)
	case yaml.SequenceNode:
		n.Kind, n.Items = List, make([]*Node, len(y.Content))
		for i, child := range y.Content {
			var err error
			if n.Items[i], err = c.node(child, depth+1); err != nil {
				return nil, err
			}
		}
	case yaml.MappingNode:
		return n, c.mapping(n, y, depth)
	default:
		n.Kind, n.Text = String, y.Value
		n.Cut = y.Style == 0 && len(y.LineComment) > 1 && !strings.ContainsAny(y.LineComment[1:2], " #\t")
		switch tag := y.ShortTag(); {
		case tag == "!!null":
			n.Kind, n.Text = Null, ""
		case tag == "!!bool" && (strings.EqualFold(y.Value, "true") || strings.EqualFold(y.Value, "false")):
			n.Kind = Bool
		case (tag == "!!int" || tag == "!!float") && jsonNumber.MatchString(y.Value):
			n.Kind = Number
		}
	}
	return n, nil
}

// measureAliases refuses a document that would expand too far, before any of it is built.
func (c *yamlConverter) measureAliases(y *yaml.Node) error {
	if y.Kind == yaml.AliasNode {
		if c.aliased += expandedSize(y.Alias, MaxAliased-c.aliased, 0); c.aliased > MaxAliased {
			return Problem{Pos{Line: c.linesBefore + y.Line}, "YAML aliases expand past the limit, or refer to themselves"}
		}
	}
	for _, child := range y.Content {
		if err := c.measureAliases(child); err != nil {
			return err
		}
	}
	return nil
}

// expandedSize measures an alias, giving up once it passes room.
func expandedSize(y *yaml.Node, room, depth int) int {
	switch {
	case depth > MaxDepth:
		return room + 1
	case y.Kind == yaml.AliasNode:
		return expandedSize(y.Alias, room, depth+1)
	}
	size := 1 + len(y.Value)/16
	for _, child := range y.Content {
		if size += expandedSize(child, room-size, depth+1); size > room {
			break
		}
	}
	return size
}

func (c *yamlConverter) mapping(n *Node, y *yaml.Node, depth int) error {
	n.Kind, n.Items = Object, make([]*Node, 0, len(y.Content)/2)
	var merged []*Node
	for i := 0; i+1 < len(y.Content); i += 2 {
		key := y.Content[i]
		value, err := c.node(y.Content[i+1], depth+1)
		switch {
		case err != nil:
			return err
		case key.Kind != yaml.ScalarNode:
			return Problem{Pos{Line: c.linesBefore + key.Line}, "a key must be text; put a value that starts with { or [ in quotes"}
		case key.Tag == "!!merge" && value.Kind == List:
			merged = append(merged, value.Items...)
		case key.Tag == "!!merge":
			merged = append(merged, value)
		default:
			value.Key, value.Line = key.Value, c.linesBefore+key.Line
			n.Items = append(n.Items, value)
		}
	}
	for _, base := range merged {
		if base.Kind != Object {
			return Problem{Pos{Line: base.Line}, fmt.Sprintf("<< merges mappings, not %s", base.Kind)}
		}
		for _, m := range base.Items {
			if n.Get(m.Key) == nil {
				n.Items = append(n.Items, m)
			}
		}
	}
	return checkKeys(n)
}

// yamlBatch is how much of a long list is parsed at once: yaml.v3's tree is some 30 times the text.
const yamlBatch = 64 << 10

var (
	yamlAnchor = regexp.MustCompile(`(?m)(^|[-:,\[{] +)&[\w-]+(\s|$)`)
	firstItem  = regexp.MustCompile(`\A(?: *(?:#.*)?\n)*( *- )`)
)

// yamlItems yields the items of every document, parsing a long list a batch at a time.
func yamlItems(text string, yield func(*Node, error) bool) {
	// An alias may refer to an anchor in any earlier batch.
	anchored := strings.Contains(text, "*") && strings.Contains(text, " &") && yamlAnchor.MatchString(text)
	batches := !anchored
	linesBefore, item := 0, "\n- "
	if m := firstItem.FindStringSubmatch(text); m != nil {
		item = "\n" + m[1]
	}
	for text != "" {
		batch := text
		if batches && len(text) > yamlBatch {
			if i := strings.Index(text[yamlBatch:], item); i >= 0 {
				batch = text[:yamlBatch+i+1]
			}
		}
		docs, err := parseYAML(batch, linesBefore)
		if len(batch) < len(text) && (err != nil || len(docs) == 0 || docs[len(docs)-1].Kind != List) {
			batches = false // the cut fell inside a value, so take the rest whole
			continue
		}
		if err != nil {
			yield(nil, err)
			return
		}
		for _, doc := range docs {
			items := doc.Items
			if doc.Kind != List {
				items = []*Node{doc}
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
		}
		linesBefore += strings.Count(batch, "\n")
		text = text[len(batch):]
	}
}
