package match

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"skilleval/datasets/source"
	"skilleval/datasets/words"
)

// Equal reports whether two values are equal as JSON: 5 is 5.0, and no digit is rounded away.
func Equal(a, b *source.Node) bool {
	if a.Kind != b.Kind || len(a.Items) != len(b.Items) {
		return false
	}
	switch a.Kind {
	case source.Number:
		return sameNumber(a.Text, b.Text)
	case source.Bool:
		return strings.EqualFold(a.Text, b.Text)
	case source.List:
		return slices.EqualFunc(a.Items, b.Items, Equal)
	case source.Object:
		return !slices.ContainsFunc(a.Items, func(m *source.Node) bool { return b.Get(m.Key) == nil || !Equal(m, b.Get(m.Key)) })
	}
	return a.Text == b.Text
}

var decimal = regexp.MustCompile(`^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,9}))?$`)

// sameNumber compares decimal numerals exactly, in time that does not depend on their exponents.
func sameNumber(a, b string) bool {
	canonical := func(text string) string {
		m := decimal.FindStringSubmatch(strings.ReplaceAll(text, "_", ""))
		if m == nil || m[2]+m[3] == "" {
			return text
		}
		digits := strings.TrimRight(m[2]+m[3], "0")
		if digits == "" {
			return "0"
		}
		exponent, _ := strconv.Atoi(m[4])
		return strings.TrimPrefix(m[1], "+") + strings.TrimLeft(digits, "0") + "e" + strconv.Itoa(exponent+len(m[2])-len(digits))
	}
	return a == b || canonical(a) == canonical(b)
}

// Loose reduces text to what is left without case, width, spacing and punctuation. It keeps the
// marks that change a number, so that 1.5 is not 15, nor -3 3, nor 10-20 1020.
func Loose(text string) string {
	runes := []rune(cases.Fold().String(norm.NFKC.String(text)))
	is := func(i int, test func(rune) bool) bool { return i >= 0 && i < len(runes) && test(runes[i]) }
	digits := func(from, step int) (n int) {
		for is(from+n*step, unicode.IsDigit) {
			n++
		}
		return n
	}
	spelt := func(c rune) bool { return unicode.IsDigit(c) || unicode.IsLetter(c) && !words.Unspaced(c) }
	ignored := func(c rune) bool { return unicode.IsSpace(c) || unicode.IsPunct(c) && c != '%' || c == '^' || c == '`' }
	var b strings.Builder
	for i := 0; i < len(runes); {
		if !ignored(runes[i]) || runes[i] == '#' && is(i-1, unicode.IsLetter) {
			b.WriteRune(runes[i])
			i++
			continue
		}
		start := i
		for is(i, ignored) {
			i++
		}
		marks, before, after := string(runes[start:i]), digits(start-1, -1), digits(i, 1)
		switch last := runes[i-1]; {
		case after == 0 || strings.TrimSpace(marks) == "":
		case before == 0 && (last == '.' || last == '-') && !is(i-2, spelt),
			before > 0 && (marks == "." || marks == "*" || marks == "^" || last == '-' && strings.ContainsAny(marks, ",(")):
			b.WriteRune(last)
		// Thousands and the groups of a telephone number are parted only for the eye.
		case before > 0 && (after < 3 || before < 3 && (marks != "," || after != 3)):
			b.WriteByte('|')
		}
	}
	return b.String()
}
