package words

import (
	"sync"

	"github.com/tiktoken-go/tokenizer/codec"
)

var vocabulary = sync.OnceValue(codec.NewO200kBase)

// Tokens estimates the tokens in text with the o200k vocabulary. Other vendors' counts differ.
func Tokens(text string) int {
	// The tokenizer is quadratic in the length of a word, so long text goes in pieces.
	const piece = 4096
	total := 0
	for text != "" {
		end := min(len(text), piece)
		for end < len(text) && text[end]&0xc0 == 0x80 {
			end++
		}
		n, err := vocabulary().Count(text[:end])
		if err != nil {
			n = end / 4
		}
		total, text = total+n, text[end:]
	}
	return total
}
