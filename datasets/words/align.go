package words

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// Run is a stretch of two texts: the same in both, or Before replaced by After.
type Run struct {
	Before, After []string
	Same          bool
}

// Align diffs two lists of words or sentences, ignoring the spacing in them.
func Align(before, after []string) []Run {
	bare := func(parts []string) []string {
		keys := make([]string, len(parts))
		for i, part := range parts {
			keys[i] = strings.Join(strings.Fields(part), " ")
		}
		return keys
	}
	var runs []Run
	b, a := 0, 0
	for _, d := range lcs.DiffLines(bare(before), bare(after)) {
		if d.Start > b {
			runs = append(runs, Run{before[b:d.Start], after[a:d.ReplStart], true})
		}
		runs = append(runs, Run{before[d.Start:d.End], after[d.ReplStart:d.ReplEnd], false})
		b, a = d.End, d.ReplEnd
	}
	if b < len(before) {
		runs = append(runs, Run{before[b:], after[a:], true})
	}
	return runs
}

// Sentence is one sentence in two versions of a text. Before or After is "" if it is in only one.
type Sentence struct {
	Before, After string
	Same          bool
}

// AlignSentences diffs two texts by sentence, pairing each reworded sentence with its rewording.
func AlignSentences(before, after string) []Sentence {
	var list []Sentence
	for _, run := range Align(Sentences(before), Sentences(after)) {
		next := 0
		for i, old := range run.Before {
			partner := i
			if !run.Same && len(run.Before)+len(run.After) > 2 || len(run.After) == 0 {
				partner = rewording(old, run.After, next)
			}
			if partner < 0 {
				list = append(list, Sentence{Before: old})
				continue
			}
			for ; next < partner; next++ {
				list = append(list, Sentence{After: run.After[next]})
			}
			list, next = append(list, Sentence{old, run.After[partner], run.Same}), partner+1
		}
		for _, added := range run.After[next:] {
			list = append(list, Sentence{After: added})
		}
	}
	return list
}

// rewording returns the index, from start on, of the sentence most like old, or -1 if none is close.
func rewording(old string, sentences []string, start int) int {
	const window = 20
	terms, best, bestShare := Terms(old), -1, 0.2
	for i := start; i < min(len(sentences), start+window); i++ {
		others := Terms(sentences[i])
		shared := len(slices.DeleteFunc(slices.Clone(others), func(term string) bool { return !slices.Contains(terms, term) }))
		if share := 2 * float64(shared) / float64(max(1, len(terms)+len(others))); share > bestShare {
			best, bestShare = i, share
		}
	}
	return best
}
