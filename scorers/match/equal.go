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
// marks that change a number, so that 1.5 is not 15, nor -3 3, nor 1/2 12.
func Loose(text string) string {
	runes := []rune(cases.Fold().String(norm.NFKC.String(text)))
	is := func(i int, test func(rune) bool) bool { return i >= 0 && i < len(runes) && test(runes[i]) }
	alphanumeric := func(c rune) bool { return unicode.IsDigit(c) || unicode.IsLetter(c) }
	fraction := strings.Count(text, "/") == 1 // two strokes make a date
	var b strings.Builder
	for i, c := range runes {
		afterDigit, beforeDigit := is(i-1, unicode.IsDigit), is(i+1, unicode.IsDigit)
		switch {
		case c == '.' && beforeDigit && !is(i-1, unicode.IsLetter),
			c == '-' && beforeDigit && !is(i-1, alphanumeric),
			(c == '*' || c == '^' || c == '/' && fraction) && afterDigit && beforeDigit,
			c == '#' && is(i-1, unicode.IsLetter), c == '%':
		case unicode.IsSpace(c) || unicode.IsPunct(c) || c == '^' || c == '`':
			continue
		}
		b.WriteRune(c)
	}
	return b.String()
}
