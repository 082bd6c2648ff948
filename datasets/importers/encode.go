package importers

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"skilleval/datasets"
	"skilleval/datasets/source"
)

// YAML returns a case as one entry of a YAML list. Entries may be joined as they are.
func YAML(c *datasets.Case) ([]byte, error) {
	n, err := source.ParseJSON(string(source.Encode(c)))
	if err != nil {
		return nil, err
	}
	for _, message := range n.Get("history").Each() {
		for _, call := range message.Get("calls").Each() {
			text := call.Get("args").Str()
			if args := source.FromJSON([]byte(text)); args.Is(source.Object) && string(args.JSON()) == text {
				call.Set("args", args)
			}
		}
	}
	// What a reader checks comes before the history, which can run for pages.
	if history := n.Get("history"); history != nil {
		n.Delete("history")
		n.Set("history", history)
	}
	entry, _ := yamlNode(n)
	entry.Style = 0
	var b bytes.Buffer
	enc := yaml.NewEncoder(&b)
	enc.SetIndent(2)
	if err := enc.Encode(&yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{entry}}); err != nil {
		return nil, err
	}
	err = enc.Close()
	return b.Bytes(), err
}

// flowWidth is the longest mapping or list that is written on one line.
const flowWidth = 80

// notText matches what some YAML reader would take for a number, a boolean or a merge.
var notText = regexp.MustCompile(`^(?i:[-+.]?\d[\d_:.e+-]*|y|n|yes|no|on|off|<<|=)$`)

// yamlNode also returns roughly how wide the value is on one line.
func yamlNode(n *source.Node) (y *yaml.Node, width int) {
	switch n.Kind {
	case source.String:
		return yamlText(n.Text)
	case source.List, source.Object:
	default:
		text := string(n.JSON())
		return &yaml.Node{Kind: yaml.ScalarNode, Value: text}, len(text)
	}
	y = &yaml.Node{Kind: yaml.SequenceNode}
	if n.Kind == source.Object {
		y.Kind = yaml.MappingNode
	}
	for _, item := range n.Items {
		if n.Kind == source.Object {
			key, w := yamlText(item.Key)
			y.Content, width = append(y.Content, key), width+w+2
		}
		value, w := yamlNode(item)
		y.Content, width = append(y.Content, value), width+w+2
	}
	if width <= flowWidth {
		y.Style = yaml.FlowStyle
	}
	return y, width
}

func yamlText(text string) (y *yaml.Node, width int) {
	y = &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
	// yaml.v3 writes block scalars that it cannot read back when they start with white space.
	odd := strings.ContainsFunc(text, func(c rune) bool { return c != '\n' && !unicode.IsGraphic(c) })
	if odd || strings.TrimSpace(text) != text || notText.MatchString(text) {
		y.Style = yaml.DoubleQuotedStyle
	}
	if strings.Contains(text, "\n") {
		return y, flowWidth + 1
	}
	return y, len(text)
}
