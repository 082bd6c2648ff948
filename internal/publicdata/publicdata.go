// Package publicdata finds, for tests, the public data sets that are not part of this project.
package publicdata

import (
	"os"
	"path/filepath"
	"testing"
)

// Variable names the folder that holds the data sets.
const Variable = "SKILLEVAL_DATA"

// Path returns a path inside that folder, or skips the test if there is none.
func Path(tb testing.TB, parts ...string) string {
	tb.Helper()
	root := os.Getenv(Variable)
	if root == "" {
		tb.Skipf("set %s to the folder of public data sets to run this test", Variable)
	}
	return filepath.Join(append([]string{root}, parts...)...)
}
