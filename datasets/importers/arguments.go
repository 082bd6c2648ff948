package importers

import (
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// given is what the model could take its arguments from.
type given struct {
	text string // in lower case
	date string
}

func (g given) says(value string) bool { return strings.Contains(g.text, strings.ToLower(value)) }

// arguments returns the recorded arguments as an expectation that an equally good call meets too.
func (g given) arguments(args string, skill *skills.Skill) json.RawMessage {
	n := source.FromJSON([]byte(args))
	if len(n.Each()) == 0 || depth(n) >= resultDepth {
		return nil
	}
	var schema *source.Node
	if skill != nil {
		schema = source.FromJSON(skill.Input)
	}
	return g.expect(n, "", schema).JSON()
}

func (g given) expect(n *source.Node, key string, schema *source.Node) *source.Node {
	switch {
	case datasets.IsMatcher(n):
		return object("$equals", n)
	case schema.Get("enum", "const") != nil:
	case n.Is(source.String):
		return g.expectText(n, key)
	case n.Is(source.Number) && isEpoch(n.Text) && !g.says(n.Text):
		return anything()
	}
	for i, item := range n.Items {
		if n.Is(source.List) {
			n.Items[i] = g.expect(item, key, schema.Get("items"))
		} else {
			n.Set(item.Key, g.expect(item, item.Key, schema.Get("properties").Get(item.Key)))
		}
	}
	return n
}

func anything() *source.Node { return object("$any", &source.Node{Kind: source.Bool, Text: "true"}) }

// isEpoch reports whether a number could be a time from 2017 to 2039, in seconds or milliseconds.
func isEpoch(text string) bool {
	value, _ := strconv.ParseFloat(text, 64)
	return value > 1.5e9 && value < 2.2e9 || value > 1.5e12 && value < 2.2e12
}

var (
	dated = regexp.MustCompile(`^(\d{4}[-/]\d\d[-/]\d\d)([T ]\d\d:\d\d.*)?$`)
	uuid  = regexp.MustCompile(`^(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

// proseKeys end the names of arguments that a model words as it likes, however short they are.
var proseKeys = []string{
	"query", "q", "keyword", "keywords", "question", "prompt", "reason", "summary", "message", "text", "content", "body",
	"description", "comment", "note", "notes", "thought", "explanation", "subject", "title", "answer", "expression", "sql",
}

// namesDay reports whether the month and day of a date were given in words.
func (g given) namesDay(date string) bool {
	day, err := time.Parse(time.DateOnly, date)
	return err == nil && slices.ContainsFunc([]string{"January 2", "Jan 2", "2 January", "1月2"}, func(layout string) bool { return g.says(day.Format(layout)) })
}

// shortPhrase is the most words that are still taken for a name. Two Chinese characters count as one.
const shortPhrase = 4

func (g given) expectText(n *source.Node, key string) *source.Node {
	text, said := n.Text, g.says(n.Text)
	wide := len(slices.DeleteFunc([]rune(text), func(c rune) bool {
		return !unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	}))
	words := len(strings.Fields(text))
	key = strings.ToLower(key)
	switch day := dated.FindStringSubmatch(text); {
	case text == "":
		return n
	case day != nil && (said || day[2] == "" && g.date != ""):
		return n
	case day != nil && (g.date != "" || g.says(day[1])):
		return object("$contains", source.Text(day[1]))
	case day != nil && g.namesDay(day[1]):
		return object("$contains", source.Text(day[1][len("2026-"):])) // the year depends on when it is asked
	case day != nil, !said && (uuid.MatchString(text) || isEpoch(text)):
		return anything()
	case slices.Contains(proseKeys, key[strings.LastIndexAny(key, "_-")+1:]):
		return anything()
	case words == 1 && wide == 0:
		return n
	case said && max(words, wide/2) <= shortPhrase:
		return object("$loose", n)
	}
	return anything()
}
