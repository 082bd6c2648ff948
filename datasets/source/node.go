package source

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Kind is the JSON type of a Node.
type Kind uint8

// The JSON types.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Object
)

func (k Kind) String() string {
	return [...]string{"nothing", "true or false", "a number", "text", "a list", "a mapping"}[k]
}

// Node is a JSON value that keeps its line, its key order and the digits of its numbers.
// The methods that only read accept a nil Node, which stands for a missing value.
type Node struct {
	Kind Kind
	// Cut marks an unquoted YAML value that ends at " #word", which YAML takes as a comment.
	Cut   bool
	Line  int
	Key   string  // its key, when it is a member of an Object
	Text  string  // a scalar as it was typed
	Items []*Node // the elements of a List or the members of an Object
}

// Is reports whether the node is present and of kind k.
func (n *Node) Is(k Kind) bool { return n != nil && n.Kind == k }

// Scalar reports whether the node is text, a number or a boolean.
func (n *Node) Scalar() bool { return n.Is(String) || n.Is(Number) || n.Is(Bool) }

// Get returns the member under the first of the keys that the object has, or nil.
func (n *Node) Get(keys ...string) *Node {
	if !n.Is(Object) {
		return nil
	}
	for _, key := range keys {
		for _, m := range n.Items {
			if m.Key == key {
				return m
			}
		}
	}
	return nil
}

// Str returns a scalar as typed, and "" for anything else.
func (n *Node) Str() string {
	if !n.Scalar() {
		return ""
	}
	return n.Text
}

// Each returns the elements or members, if any.
func (n *Node) Each() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// IsReport recognises skilleval's own JSON output, which may lie in a folder of skills or cases.
func (n *Node) IsReport() bool {
	return n.Get("verdict", "culprits") != nil && n.Get("usage", "arms", "runs") != nil || n.Get("metrics") != nil && n.Get("usage") != nil && n.Get("trials") != nil
}

// Truth reads the ways in which people write a boolean.
func (n *Node) Truth() (value, ok bool) {
	switch strings.ToLower(strings.TrimSpace(n.Str())) {
	case "true", "yes", "y", "on", "1", "是":
		return true, true
	case "false", "no", "n", "off", "0", "否":
		return false, true
	}
	return false, false
}

// Set adds or replaces the member key with a shallow copy of value.
func (n *Node) Set(key string, value *Node) {
	member := *value
	member.Key = key
	if i := slices.IndexFunc(n.Items, func(m *Node) bool { return m.Key == key }); i >= 0 {
		n.Items[i] = &member
		return
	}
	n.Items = append(n.Items, &member)
}

// Delete removes the member key.
func (n *Node) Delete(key string) {
	n.Items = slices.DeleteFunc(n.Items, func(m *Node) bool { return m.Key == key })
}

// Text returns a String node.
func Text(s string) *Node { return &Node{Kind: String, Text: s} }

// JSON encodes the node compactly, in its own key order. A nil node gives nil.
func (n *Node) JSON() json.RawMessage {
	if n == nil {
		return nil
	}
	return n.appendJSON(nil, false)
}

// Canonical encodes the node with sorted keys, for digests and comparisons.
func (n *Node) Canonical() string {
	if n == nil {
		return ""
	}
	return string(n.appendJSON(nil, true))
}

func (n *Node) appendJSON(b []byte, sorted bool) []byte {
	switch n.Kind {
	case Null:
		return append(b, "null"...)
	case Bool:
		return append(b, strings.ToLower(n.Text)...)
	case Number:
		return append(b, n.Text...)
	case String:
		return appendString(b, n.Text)
	}
	items, brackets := n.Items, "[]"
	if n.Kind == Object {
		brackets = "{}"
		if sorted {
			items = slices.Clone(items)
			slices.SortFunc(items, func(a, b *Node) int { return strings.Compare(a.Key, b.Key) })
		}
	}
	b = append(b, brackets[0])
	for i, item := range items {
		if i > 0 {
			b = append(b, ',')
		}
		if n.Kind == Object {
			b = append(appendString(b, item.Key), ':')
		}
		b = item.appendJSON(b, sorted)
	}
	return append(b, brackets[1])
}

func appendString(b []byte, s string) []byte {
	// gjson is quicker, but would show a model "<" as \u003c.
	if !strings.ContainsAny(s, "<>&") {
		return gjson.AppendJSONString(b, s)
	}
	return append(b, Encode(s)...)
}

// Encode is json.Marshal without HTML escaping, for values that cannot fail to encode.
func Encode(value any) json.RawMessage {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(value); err != nil {
		panic(err)
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n"))
}

// Value returns the node as encoding/json would decode it, with json.Number for numbers.
func (n *Node) Value() any {
	switch n.Kind {
	case Bool:
		return strings.EqualFold(n.Text, "true")
	case Number:
		return json.Number(n.Text)
	case String:
		return n.Text
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Value()
		}
		return list
	case Object:
		object := make(map[string]any, len(n.Items))
		for _, m := range n.Items {
			object[m.Key] = m.Value()
		}
		return object
	}
	return nil
}

// repeatedKey returns the first member whose key an earlier member has.
func repeatedKey(members []*Node) *Node {
	seen := make(map[string]bool, 8)
	for _, m := range members {
		if seen[m.Key] {
			return m
		}
		seen[m.Key] = true
	}
	return nil
}
