package words

import (
	"regexp"
	"strings"
)

var (
	// A Latin stop needs a space after it, which spares "v1.2" and "example.com".
	sentenceEnd  = regexp.MustCompile(`[.!?]+["'”’)\]]*\s+|[。！？；]+["”’）」』]*\s*|\n\s*\n\s*`)
	abbreviation = regexp.MustCompile(`(?i)(\b(e\.g|i\.e|vs|cf|mr|mrs|dr|approx)|(^|\n)\s*\d+)\.\s+$`)
	// A line break parts sentences where the next line opens one; otherwise it is only wrapping.
	lineStart = regexp.MustCompile(`\n[ \t]*([-*#>|]|\d+[.)、]|[A-Z][A-Za-z ]*:|\p{Han})`)
)

// Sentences splits text so that the parts, joined, are the text again.
func Sentences(text string) []string {
	var parts []string
	add := func(sentence string) {
		start := 0
		for _, m := range lineStart.FindAllStringIndex(sentence, -1) {
			parts, start = append(parts, sentence[start:m[0]+1]), m[0]+1
		}
		parts = append(parts, sentence[start:])
	}
	start := 0
	for _, m := range sentenceEnd.FindAllStringIndex(text, -1) {
		if sentence := text[start:m[1]]; !abbreviation.MatchString(sentence) && strings.TrimSpace(sentence) != "" {
			add(sentence)
			start = m[1]
		}
	}
	if start < len(text) {
		add(text[start:])
	}
	return parts
}
