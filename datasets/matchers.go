package datasets

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// Matchers lists the keys that may stand in place of an expected value. Package match gives
// them their meaning.
var Matchers = []string{
	"$any_of", "$contains", "$regex", "$approx", "$tolerance", "$loose", "$unordered",
	"$optional", "$absent", "$not", "$schema", "$judge", "$equals", "$exactly", "$any",
}

// IsMatcher reports whether n is a mapping of matchers rather than a plain value.
func IsMatcher(n *source.Node) bool {
	return n.Is(source.Object) && slices.ContainsFunc(n.Items, func(m *source.Node) bool { return strings.HasPrefix(m.Key, "$") })
}

// expectation checks the matchers in an expected value.
func (r *reader) expectation(n *source.Node) {
	r.uncut(n)
	if !IsMatcher(n) {
		for _, item := range n.Items {
			r.expectation(item)
		}
		return
	}
	for _, m := range n.Items {
		r.matcher(m, n)
	}
}

func (r *reader) matcher(m, parent *source.Node) {
	r.uncut(m)
	need := func(ok bool, what string) {
		if !ok {
			r.fail(m, "%s takes %s", m.Key, what)
		}
	}
	switch m.Key {
	case "$any_of":
		need(m.Is(source.List) && len(m.Items) > 0, "a list of one or more values")
		r.expectation(m)
	case "$unordered":
		need(m.Is(source.List), "a list")
		r.expectation(m)
	case "$contains":
		need(m.Str() != "" || len(m.Items) > 0, "text, or a list of things that must all be there")
		r.expectation(m)
	case "$optional", "$not", "$exactly":
		r.expectation(m)
	case "$loose", "$judge":
		need(m.Scalar(), "text")
	case "$regex":
		need(m.Scalar(), "text")
		if _, err := regexp.Compile(m.Text); err != nil {
			r.fail(m, "$regex: %v (the syntax is RE2, without lookaround)", err)
		}
	case "$approx":
		_, err := strconv.ParseFloat(m.Str(), 64)
		need(err == nil && m.Is(source.Number), "a number")
	case "$tolerance":
		need(m.Is(source.Number) && m.Text[0] != '-' && parent.Get("$approx") != nil, "a number that is not negative, beside $approx")
	case "$absent", "$any":
		on, _ := m.Truth()
		need(on, "true")
	case "$schema":
		skills.Normalize(m)
		if _, err := skills.Compile(m.JSON()); err != nil {
			r.fail(m, "$schema: %v", err)
		}
	case "$equals":
	default:
		if hint := source.Suggest(m.Key, Matchers); strings.HasPrefix(m.Key, "$") && hint != "" {
			r.fail(m, "unknown matcher %q%s", m.Key, hint)
		} else if strings.HasPrefix(m.Key, "$") {
			r.fail(m, "unknown matcher %q; if it is a real key, put the value under $equals", m.Key)
		} else {
			r.fail(m, "%q stands beside matchers; a mapping holds either matchers or plain keys", m.Key)
		}
	}
}

// result checks a mocked result.
func (r *reader) result(n *source.Node, inSequence bool) {
	if !IsMatcher(n) {
		return
	}
	switch first := n.Items[0]; {
	case len(n.Items) == 1 && (first.Key == "$error" || first.Key == "$equals"):
	case len(n.Items) == 1 && first.Key == "$sequence" && !inSequence && first.Is(source.List) && len(first.Items) > 0:
		for _, item := range first.Items {
			r.result(item, true)
		}
	default:
		r.fail(n, "a result is a value, {$error: message} or {$sequence: [results]}; put a value with $ keys under $equals")
	}
}

// uncut refuses a value such as `Refund order #42`, of which YAML keeps only "Refund order".
func (r *reader) uncut(n *source.Node) {
	if n.Cut {
		n.Cut = false
		r.fail(n, `the text after %q is read as a comment; put the value in quotes, or a space after the #`, n.Text)
	}
}
