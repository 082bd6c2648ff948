package skilleval_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers are the top-level folders in the order that data flows. Imports point only backwards.
var layers = []string{"datasets", "replay", "scorers", "reports", "harness", "cmd"}

func TestImportsPointUpTheLayers(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "./...").Output()
	if err != nil {
		t.Fatal(err)
	}
	layer := func(path string) int {
		module, rest, _ := strings.Cut(path, "/")
		top, _, _ := strings.Cut(rest, "/")
		if module != "skilleval" {
			return -1
		}
		return slices.Index(layers, top)
	}
	checked := 0
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		for _, imported := range paths[1:] {
			if from, to := layer(paths[0]), layer(imported); from >= 0 && to >= 0 {
				if checked++; to > from {
					t.Errorf("%s imports %s, which comes after it", paths[0], imported)
				}
			}
		}
	}
	if checked == 0 {
		t.Error("no import between layers was seen")
	}
}
