package lint

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"skilleval/datasets/words"
)

const (
	// Two descriptions are reported from the cosine twins, and from alike if they are among the
	// closest few pairs: the tools of one product all resemble each other.
	twins, alike, closestFew = 0.8, 0.4, 10
	// A description is compared only with those that share one of its probes weightiest terms, and
	// for each term with at most neighbours on either side, which keeps the work linear.
	probes, neighbours = 12, 16
)

// weight is a term's part in a description. The squares of a description's weights add up to 1.
type weight struct {
	term  int
	value float64
}

// index holds the TF-IDF weights of some texts.
type index struct {
	ids     map[string]int
	vectors [][]weight // by text, the greatest first
	holders [][]int    // by term, the texts that have it
}

func (x *index) rarity(term int) float64 {
	return 1 + math.Log(float64(1+len(x.vectors))/float64(1+len(x.holders[term])))
}

// telling says how much a phrase sets the texts that have it apart from the rest.
func (x *index) telling(phrase string) (sum float64) {
	for _, term := range words.Terms(phrase) {
		if id, ok := x.ids[term]; ok {
			sum += math.Pow(x.rarity(id), 4) // one rare word outweighs a stock sentence
		}
	}
	return sum
}

func newIndex(texts []string) *index {
	var holders [][]int
	ids, counts := map[string]int{}, make([]map[int]int, len(texts))
	for i, text := range texts {
		counts[i] = map[int]int{}
		for _, term := range words.Terms(text) {
			id, known := ids[term]
			if !known {
				id, ids[term], holders = len(holders), len(holders), append(holders, nil)
			}
			if counts[i][id]++; counts[i][id] == 1 {
				holders[id] = append(holders[id], i)
			}
		}
	}
	vectors := make([][]weight, len(texts))
	x := &index{ids, vectors, holders}
	for i := range texts {
		length := 0.0
		for _, term := range slices.Sorted(maps.Keys(counts[i])) {
			value := (1 + math.Log(float64(counts[i][term]))) * x.rarity(term)
			vectors[i], length = append(vectors[i], weight{term, value}), math.Hypot(length, value)
		}
		for j := range vectors[i] {
			vectors[i][j].value /= length
		}
		slices.SortStableFunc(vectors[i], func(a, b weight) int { return cmp.Compare(b.value, a.value) })
	}
	return x
}

// pair is two texts, a before b, and their cosine.
type pair struct {
	a, b   int
	cosine float64
}

// nearest pairs each text with the one most like it, if that is alike; the closest pair comes first.
func (x *index) nearest() []pair {
	vectors, holders := x.vectors, x.holders
	own, comparedWith := make([]float64, len(holders)), slices.Repeat([]int{-1}, len(vectors))
	var pairs []pair
	for i, vector := range vectors {
		for _, w := range vector {
			own[w.term] = w.value
		}
		best, probed := pair{}, 0
		comparedWith[i] = i
		for _, w := range vector {
			list := holders[w.term]
			if len(list) == 1 {
				continue
			} else if probed++; probed > probes {
				break
			}
			at, _ := slices.BinarySearch(list, i)
			for _, j := range list[max(0, at-neighbours):min(len(list), at+neighbours+1)] {
				if comparedWith[j] == i {
					continue
				}
				comparedWith[j] = i
				cosine := 0.0
				for _, other := range vectors[j] {
					cosine += own[other.term] * other.value
				}
				// Rounded, a pair has one cosine whichever side finds it.
				if cosine = math.Round(cosine*1e6) / 1e6; cosine > best.cosine {
					best = pair{min(i, j), max(i, j), cosine}
				}
			}
		}
		for _, w := range vector {
			own[w.term] = 0
		}
		if best.cosine >= alike {
			pairs = append(pairs, best)
		}
	}
	slices.SortFunc(pairs, func(p, q pair) int { return cmp.Or(cmp.Compare(q.cosine, p.cosine), p.a-q.a, p.b-q.b) })
	return slices.Compact(pairs)
}

func (c *checker) confusable() {
	offered := c.Library.Enabled()
	texts := make([]string, len(offered))
	for i, s := range offered {
		texts[i] = s.Summary()
	}
	x := newIndex(texts)
	for i, p := range x.nearest() {
		if i >= closestFew && p.cosine < twins {
			break
		}
		a, b := offered[p.a], offered[p.b]
		if a.Name == b.Name {
			continue // reading them was an error
		}
		f := described(about(Warning, "confusable", a), a)
		if f.Others = []string{b.Name}; texts[p.a] == texts[p.b] {
			c.add(f, "%s and %s have the same description", a.Name, b.Name)
			continue
		}
		phrases := sharedWording(texts[p.a], texts[p.b], x.telling)
		for i, phrase := range phrases {
			phrases[i] = strconv.Quote(phrase)
		}
		c.add(f, "%s and %s are %.0f%% alike; both say %s", a.Name, b.Name, 100*p.cosine, cmp.Or(strings.Join(phrases, ", "), "much the same, in other spelling"))
	}
}
