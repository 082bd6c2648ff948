package reports

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"skilleval/datasets/skills"
	"skilleval/scorers"
)

// Thousands writes 1234567 as 1,234,567.
func Thousands(n int) string {
	digits := strconv.Itoa(n)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Plural writes a count with its noun: "1 case", "2 cases".
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Thousands(n) + " " + noun + "s"
}

// Percent writes a rate, and never rounds it to all or nothing.
func Percent(rate float64) string {
	if rate > 0 && rate < 1 {
		rate = min(max(rate, 0.001), 0.999)
	}
	return fmt.Sprintf("%.1f%%", 100*rate)
}

// Dollars writes USD with at least three significant digits.
func Dollars(usd float64) string {
	decimals := 2
	if size := math.Abs(usd); size > 0 && size < 1 {
		decimals = min(9, 2-int(math.Floor(math.Log10(size))))
	}
	return "$" + strconv.FormatFloat(usd, 'f', decimals, 64)
}

// Format writes a metric's value in its unit.
func Format(m scorers.Metric, value float64) string {
	switch size := math.Abs(value); {
	case m.Unit == scorers.Rate:
		return Percent(value)
	case m.Unit == scorers.USD:
		return Dollars(value)
	case m.Unit == scorers.Milliseconds && size < 10:
		return fmt.Sprintf("%.1f ms", value)
	case m.Unit == scorers.Milliseconds:
		return Thousands(int(math.Round(value))) + " ms"
	case size < 100:
		return fmt.Sprintf("%.2f", value)
	}
	return Thousands(int(math.Round(value)))
}

// FormatChange writes a change with its interval: in points for a rate, and as a share of the
// baseline for an amount.
func FormatChange(m scorers.Metric, c Change) string {
	scale, unit := 100.0, ""
	if m.Unit != scorers.Rate {
		if scale, unit = 100/math.Abs(c.Base), "%"; c.Base == 0 {
			scale, unit = 1, ""
		}
	}
	signed := func(x float64) string {
		text := fmt.Sprintf("%+.1f", x*scale)
		if strings.HasSuffix(text, "0.0") && len(text) == 4 {
			return "0.0"
		}
		return text
	}
	return fmt.Sprintf("%s%s [%s, %s]", signed(c.Delta), unit, signed(c.Low), signed(c.High))
}

// Title is a metric's name as a heading; an amount is per case.
func Title(m scorers.Metric) string {
	name := strings.ReplaceAll(m.Name, "_", " ")
	if m.Unit == scorers.Rate {
		return name
	}
	return name + "/case"
}

// SkillLabel is a skill's name as a heading, where a bare "none" would be misread.
func SkillLabel(name string) string {
	if name == skills.None {
		return "(no skill)"
	}
	return name
}
