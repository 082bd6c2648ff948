// Package match compares a value with an expected one, in which matchers may stand.
package match

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// DefaultTolerance is how far $approx lets a number stray, as a share of it.
const DefaultTolerance = 0.005

// Matcher compares values. The zero value can apply everything but $judge.
type Matcher struct {
	// Schema describes the value, and settles whether an unquoted 02134 or 1.10 is text.
	Schema *skills.Schema
	// Judge says whether text meets a rubric, and why.
	Judge func(rubric, text string) (ok bool, reason string)
}

// Value returns "" if got is as wanted, and otherwise the difference in words.
func (m Matcher) Value(want, got *source.Node) string {
	return m.value(want, got, m.top())
}

// Args is Value for a call's arguments, of which those that want does not name are free.
func (m Matcher) Args(want, got *source.Node) string {
	if datasets.IsMatcher(want) {
		return m.Value(want, got)
	}
	return m.members(want, got, m.top())
}

func (m Matcher) value(want, got *source.Node, at place) string {
	if !datasets.IsMatcher(want) {
		return m.plain(want, got, at)
	}
	for _, op := range want.Items {
		if difference := m.apply(op, want, got, at); difference != "" {
			return difference
		}
	}
	return ""
}

func (m Matcher) plain(want, got *source.Node, at place) string {
	switch {
	case want.Is(source.Object) && got.Is(source.Object):
		for _, member := range got.Items {
			if want.Get(member.Key) == nil {
				return at.member(member.Key).differs("nothing", member)
			}
		}
		return m.members(want, got, at)
	case want.Is(source.List) && got.Is(source.List) && len(want.Items) == len(got.Items):
		for i := range want.Items {
			if difference := m.value(want.Items[i], got.Items[i], at.item(i)); difference != "" {
				return difference
			}
		}
		return ""
	case got != nil && at.sameScalar(want, got):
		return ""
	}
	return at.differs(Show(want), got)
}

func (m Matcher) members(want, got *source.Node, at place) string {
	for _, member := range want.Each() {
		if difference := m.value(member, got.Get(member.Key), at.member(member.Key)); difference != "" {
			return difference
		}
	}
	return ""
}

// apply tests one matcher. got is nil for an argument that was left out.
func (m Matcher) apply(op, parent, got *source.Node, at place) string {
	var ok bool
	var wanted string
	switch op.Key {
	case "$absent":
		ok, wanted = got == nil, "nothing"
	case "$optional":
		if got == nil {
			return ""
		}
		return m.value(op, got, at)
	case "$exactly":
		return m.value(op, got, at)
	case "$any":
		ok, wanted = got != nil, "any value"
	case "$any_of":
		ok = slices.ContainsFunc(op.Items, func(option *source.Node) bool { return m.value(option, got, at) == "" })
		wanted = "one of " + Show(op)
	case "$not":
		ok, wanted = m.value(op, got, at) != "", "anything but "+Show(op)
	case "$equals":
		ok, wanted = got != nil && Equal(op, got), Show(op)
	case "$contains":
		ok, wanted = m.contains(op, got, at), "something that contains "+Show(op)
	case "$regex":
		ok, wanted = got.Scalar() && pattern(op.Text).MatchString(got.Text), "a match of /"+op.Text+"/"
	case "$loose":
		ok, wanted = got.Scalar() && Loose(op.Text) == Loose(got.Text), "roughly "+Show(op)
	case "$approx":
		ok, wanted = near(op, parent.Get("$tolerance"), got), "about "+op.Text
	case "$tolerance":
		return ""
	case "$unordered":
		ok, wanted = got.Is(source.List) && len(got.Items) == len(op.Items) && m.includes(op.Items, got, at), Show(op)+" in any order"
	case "$schema":
		schema, err := skills.Compile(op.JSON())
		if err == nil && got != nil {
			err = schema.Check(got)
		}
		if wanted = "a value"; err != nil {
			wanted = "a value that fits the schema (" + err.Error() + ")"
		}
		ok = got != nil && err == nil
	case "$judge":
		if wanted = "a value"; got != nil && m.Judge != nil {
			var reason string
			ok, reason = m.Judge(op.Text, cmp.Or(got.Str(), string(got.JSON())))
			wanted = fmt.Sprintf("%q (the judge: %s)", op.Text, reason)
		}
	}
	if ok {
		return ""
	}
	return at.differs(wanted, got)
}

// contains looks for text in text, elements in a list, or members in a mapping.
func (m Matcher) contains(op, got *source.Node, at place) bool {
	parts := []*source.Node{op}
	if op.Is(source.List) {
		parts = op.Items
	}
	switch {
	case got.Scalar():
		return !slices.ContainsFunc(parts, func(part *source.Node) bool { return !part.Scalar() || !strings.Contains(got.Text, part.Text) })
	case got.Is(source.List):
		return m.includes(parts, got, at)
	}
	return got.Is(source.Object) && op.Is(source.Object) && m.members(op, got, at) == ""
}

// includes reports whether each wanted value has an element of the list to itself.
func (m Matcher) includes(wanted []*source.Node, list *source.Node, at place) bool {
	pairs := Pair(len(wanted), len(list.Items), func(w, g int) bool { return m.value(wanted[w], list.Items[g], at.item(g)) == "" })
	return !slices.Contains(pairs, -1)
}

func near(op, tolerance, got *source.Node) bool {
	number := func(n *source.Node) float64 {
		value, _ := strconv.ParseFloat(n.Text, 64)
		return value
	}
	if !got.Is(source.Number) {
		return false
	}
	room := DefaultTolerance * math.Abs(number(op))
	if tolerance != nil {
		room = number(tolerance)
	}
	// The last term keeps 1.1 within 0.1 of 1.0, which binary fractions would deny.
	return math.Abs(number(got)-number(op)) <= room+1e-12*math.Abs(number(op))
}

var patterns sync.Map

// pattern compiles an expression that the case reader has already checked.
func pattern(expression string) *regexp.Regexp {
	re, ok := patterns.Load(expression)
	if !ok {
		re, _ = patterns.LoadOrStore(expression, regexp.MustCompile(expression))
	}
	return re.(*regexp.Regexp)
}

// Show writes a value for a message, cut to a readable length.
func Show(n *source.Node) string {
	if n == nil {
		return "nothing"
	}
	const most = 160
	text := []rune(string(n.JSON()))
	if len(text) > most {
		return string(text[:most]) + "…"
	}
	return string(text)
}
