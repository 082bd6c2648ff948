package lint

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"skilleval/datasets/words"
)

// unit is a word, or one character of an unspaced script, in lower case and with its place.
type unit struct {
	text       string
	start, end int
}

func units(text string) []unit {
	var list []unit
	joins := false
	for i, c := range text {
		inWord, end := unicode.In(c, unicode.L, unicode.N, unicode.M), i+utf8.RuneLen(c)
		if spaced := !words.Unspaced(c); inWord && spaced && joins {
			list[len(list)-1].end = end
		} else if inWord {
			list = append(list, unit{start: i, end: end})
		}
		joins = inWord && !words.Unspaced(c)
	}
	for i, u := range list {
		list[i].text = strings.ToLower(text[u.start:u.end])
	}
	return list
}

// stemmed returns the first units of a text, with each word's stem in its place.
func stemmed(text string) []unit {
	const most = 2000
	list := units(text)
	list = list[:min(len(list), most)]
	for i, u := range list {
		list[i].text = append(words.Terms(u.text), u.text)[0]
	}
	return list
}

// sharedWording returns the few most telling phrases of a that b also has.
func sharedWording(a, b string, telling func(phrase string) float64) []string {
	const most, width = 3, 60
	ours, theirs, scores := stemmed(a), stemmed(b), map[string]float64{}
	places := map[string][]int{}
	for j, u := range theirs {
		places[u.text] = append(places[u.text], j)
	}
	var phrases []string
	for i := 0; i < len(ours); {
		run := 0
		for _, j := range places[ours[i].text] {
			n := 0
			for i+n < len(ours) && j+n < len(theirs) && ours[i+n].text == theirs[j+n].text {
				n++
			}
			run = max(run, n)
		}
		if run > 0 {
			phrase := strings.Join(strings.Fields(a[ours[i].start:ours[i+run-1].end]), " ")
			said := slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(strings.ToLower(p), strings.ToLower(phrase)) })
			if scores[phrase] = telling(phrase); wordCount(phrase) >= 1 && scores[phrase] > 0 && !said {
				phrases = append(phrases, phrase)
			}
		}
		i += max(run, 1)
	}
	slices.SortStableFunc(phrases, func(x, y string) int { return cmp.Compare(scores[y], scores[x]) })
	phrases = phrases[:min(len(phrases), most)]
	for i, phrase := range phrases {
		phrases[i] = runewidth.Truncate(phrase, width, "…")
	}
	return phrases
}
