// Package words splits English and Chinese text into terms and sentences, and sizes it in tokens.
package words

import (
	"strings"
	"sync"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"
)

// Unspaced reports whether c belongs to a script that is written without spaces.
func Unspaced(c rune) bool {
	return c >= 0x0e00 && unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
}

// particles are Chinese characters that carry grammar, not topic.
const particles = "的了吗呢吧啊呀我你他她它们是在和与或请把这那个一下"

// Terms returns the search terms of text: English stems without stop words, with names such as
// getOrderID taken apart, and for Chinese each character and each pair of neighbours.
func Terms(text string) []string {
	var terms []string
	runes := []rune(norm.NFKC.String(text))
	for i := 0; i < len(runes); {
		end := i + 1
		switch c := runes[i]; {
		case Unspaced(c):
			if !strings.ContainsRune(particles, c) {
				terms = append(terms, string(c))
			}
			if end < len(runes) && Unspaced(runes[end]) {
				terms = append(terms, string(runes[i:end+1]))
			}
		case inWord(c):
			for end < len(runes) && inWord(runes[end]) {
				end++
			}
			terms = appendWord(terms, runes[i:end])
		}
		i = end
	}
	return terms
}

func inWord(c rune) bool {
	return (unicode.IsLetter(c) || unicode.IsDigit(c) || unicode.IsMark(c)) && !Unspaced(c)
}

// appendWord adds a word and, if it is in camel case, its parts: "YouTube" must match "youtube".
func appendWord(terms []string, word []rune) []string {
	terms = appendStem(terms, word)
	start := 0
	for i := 1; i < len(word); i++ {
		opens := unicode.IsLower(word[i-1]) || i+2 < len(word) && unicode.IsLower(word[i+1])
		if unicode.IsUpper(word[i]) && opens {
			terms, start = appendStem(terms, word[start:i]), i
		}
	}
	if start > 0 {
		terms = appendStem(terms, word[start:])
	}
	return terms
}

// stems remembers each word's stem, which is slow to find and often asked for.
var stems sync.Map

func appendStem(terms []string, letters []rune) []string {
	word := strings.ToLower(string(letters))
	if len(letters) < 2 || english.IsStopWord(word) {
		return terms
	}
	if strings.ContainsAny(word, "0123456789") {
		return append(terms, word)
	}
	stem, ok := stems.Load(word)
	if !ok {
		stem = english.Stem(word, false)
		stems.Store(word, stem)
	}
	return append(terms, stem.(string))
}
