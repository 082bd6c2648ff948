// Package property runs rapid's property tests from a fixed seed, so that they never flake.
package property

import (
	"flag"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

var seed = sync.OnceValue(func() error {
	if flag.Lookup("rapid.seed").Value.String() != "0" {
		return nil // the caller wants to explore
	}
	return flag.Set("rapid.seed", "1")
})

// Check is rapid.Check with a fixed seed, unless -rapid.seed gives another.
func Check(t *testing.T, holds func(*rapid.T)) {
	t.Helper()
	if err := seed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, holds)
}

// JSON generates the text of a JSON value whose keys do not start with $.
func JSON(depth int) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		kind := rapid.IntRange(0, min(depth, 1)*2+1).Draw(t, "kind")
		switch kind {
		case 0:
			return rapid.SampledFrom([]string{"null", "true", "false", "0", "5", "-3", "1.5", "12345678901234567890123", "1e3"}).Draw(t, "literal")
		case 1:
			return `"` + rapid.StringMatching(`([a-z0-9 订单:#<&-]|\\n|\\"){0,8}`).Draw(t, "text") + `"`
		}
		text := ""
		for i := range rapid.IntRange(0, 3).Draw(t, "size") {
			if i > 0 {
				text += ","
			}
			if kind == 3 {
				text += `"` + string(rune('z'-i)) + `":`
			}
			text += JSON(depth-1).Draw(t, "item")
		}
		if kind == 3 {
			return "{" + text + "}"
		}
		return "[" + text + "]"
	})
}
