package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// ParseJSON parses one JSON value. Its errors are Problems with a line and no file.
func ParseJSON(text string) (*Node, error) {
	if err := checkJSON(text, 1); err != nil {
		return nil, err
	}
	p := jsonParser{text: text, line: 1}
	return p.node(p.root(), 0)
}

// FromJSON parses JSON that is known to be valid. It gives nil for nothing or for invalid text.
func FromJSON(raw []byte) *Node {
	if len(raw) == 0 {
		return nil
	}
	n, _ := ParseJSON(string(raw))
	return n
}

func checkJSON(text string, firstLine int) error {
	// encoding/json bounds nesting and says where the fault is; gjson does neither.
	if json.Valid([]byte(text)) {
		return nil
	}
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	line, hint := firstLine, ""
	if se, ok := errors.AsType[*json.SyntaxError](err); ok {
		at := max(0, se.Offset-1)
		line, hint = line+strings.Count(text[:at], "\n"), jsonHint(text[:at], text[at:])
	}
	return Problem{Pos{Line: line}, "invalid JSON: " + err.Error() + hint}
}

// jsonHint names the usual causes of a syntax error between before and rest.
func jsonHint(before, rest string) string {
	switch c, _ := utf8.DecodeRuneInString(rest); {
	case c == '`':
		return "; remove the Markdown code fence"
	case c == '/' || c == '#':
		return "; JSON has no comments, but YAML does"
	case (c == ']' || c == '}') && strings.HasSuffix(strings.TrimSpace(before), ","):
		return "; remove the comma before it"
	case c == '\'' || c > unicode.MaxASCII:
		return fmt.Sprintf("; %q cannot stand here: use straight double quotes, and plain spaces, colons and commas", c)
	}
	return ""
}

// jsonParser turns valid JSON into Nodes, counting lines as it moves forward.
type jsonParser struct {
	text         string
	offset, line int
}

func (p *jsonParser) root() gjson.Result {
	trimmed := strings.TrimLeft(p.text, " \t\r\n")
	r := gjson.Parse(trimmed)
	r.Index = len(p.text) - len(trimmed)
	return r
}

func (p *jsonParser) node(r gjson.Result, depth int) (*Node, error) {
	if r.Index > p.offset {
		p.line += strings.Count(p.text[p.offset:r.Index], "\n")
		p.offset = r.Index
	}
	n := &Node{Line: p.line}
	if depth > MaxDepth {
		return nil, tooDeep(n.Line)
	}
	switch r.Type {
	case gjson.Null:
	case gjson.True, gjson.False:
		n.Kind, n.Text = Bool, r.Raw
	case gjson.Number:
		n.Kind, n.Text = Number, r.Raw
	case gjson.String:
		n.Kind, n.Text = String, r.Str
	case gjson.JSON:
		n.Kind = List
		if r.IsObject() {
			n.Kind = Object
		}
		var err error
		r.ForEach(func(key, value gjson.Result) bool {
			var item *Node
			if item, err = p.node(value, depth+1); err == nil {
				item.Key = key.Str
				n.Items = append(n.Items, item)
			}
			return err == nil
		})
		if err != nil {
			return nil, err
		}
	}
	return n, checkKeys(n)
}

func checkKeys(n *Node) error {
	if n.Kind != Object || len(n.Items) < 2 {
		return nil
	}
	if m := repeatedKey(n.Items); m != nil {
		return Problem{Pos{Line: m.Line}, fmt.Sprintf("the key %q is given twice", m.Key)}
	}
	return nil
}

func tooDeep(line int) error {
	return Problem{Pos{Line: line}, fmt.Sprintf("nested deeper than the limit of %d levels", MaxDepth)}
}

// jsonItems yields the items of one JSON value, or of one value per line.
func jsonItems(text string, yield func(*Node, error) bool) {
	whole := checkJSON(text, 1)
	if whole == nil {
		p := jsonParser{text: text, line: 1}
		root := p.root()
		if !root.IsArray() {
			yield(p.node(root, 0))
			return
		}
		root.ForEach(func(_, value gjson.Result) bool { return yield(p.node(value, 1)) })
		return
	}
	// A value spread over lines opens with a line that is not whole in itself, as is its second.
	first, rest, _ := strings.Cut(strings.TrimSpace(text), "\n")
	second, _, _ := strings.Cut(strings.TrimSpace(rest), "\n")
	if !json.Valid([]byte(first)) && (strings.HasPrefix(first, "[") || !json.Valid([]byte(second))) && first != "" {
		yield(nil, whole)
		return
	}
	number := 0
	for line := range strings.Lines(text) {
		number++
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		var n *Node
		err := checkJSON(line, number)
		if err == nil {
			p := jsonParser{text: line, line: number}
			n, err = p.node(p.root(), 0)
		}
		if !yield(n, err) {
			return
		}
	}
}
