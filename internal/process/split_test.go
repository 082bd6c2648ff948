package process

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestWords(t *testing.T) {
	g, isFile := NewWithT(t), func(word string) bool { return word == "my tool" }
	g.Expect(Words([]string{`run "a b" $HOME`}, isFile)).To(Equal([]string{"run", "a b", "$HOME"}))
	g.Expect(Words([]string{"my tool"}, isFile)).To(Equal([]string{"my tool"}))
	g.Expect(Words([]string{"tr", "|", "a b"}, isFile)).To(Equal([]string{"tr", "|", "a b"}))
	g.Expect(Words([]string{"run | tee log"}, isFile)).Error().To(MatchError(ContainSubstring("no shell")))
}
