package importers

import (
	"fmt"
	"regexp"
	"strings"
)

// number matches, from the longest, the ways in which personal numbers are written.
var number = regexp.MustCompile(strings.Join([]string{
	`\b\d{17}[\dXx]\b`,                              // a Chinese ID
	`\b\d{4}(?:[ -]\d{4}){3}(?:[ -]\d{3})?\b`,       // a card in fours
	`\b\d{4}[ -]\d{6}[ -]\d{4,5}\b`,                 // American Express
	`\+\d{1,3}(?:[ .-]?\(?\d\)?){7,12}\b`,           // a phone with its country
	`\b1[3-9]\d[ -]\d{4}[ -]\d{4}\b`,                // a Chinese mobile
	`\b0\d{2,3}[ -]\d{3,4}[ -]?\d{4}\b`,             // a landline with its area code
	`(?:\(\d{3}\) ?|\b\d{3}[ .-])\d{3}[ .-]\d{4}\b`, // a North American phone
	`\b\d{7,19}\b`,
}, "|"))

var (
	chineseID = regexp.MustCompile(`^[1-8]\d{5}(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])\d{3}[\dXx]$`)
	mobile    = regexp.MustCompile(`^(86)?1[3-9]\d{9}$`)
	phoneKey  = regexp.MustCompile(`(?i)(phone|mobile|\btel|电话|手机)(.?(number|no)|号码?)?$`)
)

// phoneTail is how many last digits identify a phone, however its country and area are written.
const phoneTail = 8

// numbers replaces phone, card and Chinese ID numbers, keeping how each is grouped. key is the
// name of the value, if it has one.
func (r *redactor) numbers(text, key string) string {
	inNumber := func(c byte) bool { return isDigit(c) || strings.IndexByte(" +-.()Xx", c) >= 0 }
	return rewrite(text, inNumber, func(before, run, after string) string {
		if len(run) < phoneTail || len(digitsOf(run)) < phoneTail {
			return run
		}
		// The neighbours show whether the digits are part of a longer word, such as an order's id.
		left, right := before[max(0, len(before)-1):], after[:min(1, len(after))]
		window, replaced := left+run+right, []byte(left+run+right)
		for _, at := range number.FindAllStringIndex(window, -1) {
			if at[0] > 1 && window[at[0]-1] == '.' && isDigit(window[at[0]-2]) {
				continue // a fraction
			}
			label := key
			if label == "" {
				label = labelOf(before[max(0, len(before)-40):] + window[min(len(left), at[0]):at[0]])
			}
			written := window[at[0]:at[1]]
			digits := r.number(written, label)
			for i := at[0]; i < at[1] && digits != ""; i++ {
				if isDigit(window[i]) || isLetter(window[i]) {
					replaced[i], digits = digits[0], digits[1:]
				}
			}
		}
		return string(replaced[len(left) : len(replaced)-len(right)])
	})
}

func digitsOf(text string) string {
	return strings.Map(func(c rune) rune {
		if c < '0' || c > '9' {
			return -1
		}
		return c
	}, text)
}

// number returns the digits that stand in for a number, or "" if it is not a personal one.
func (r *redactor) number(written, label string) string {
	digits := digitsOf(written)
	size := len(digits)
	switch {
	case chineseID.MatchString(written):
		return r.standIn("id "+strings.ToUpper(written), func(n int) string {
			id := fmt.Sprintf("110101%d0101%03d", 1990+n/1000%30, n%1000)
			return id + idCheck(id)
		})
	case size < phoneTail || len(written) == size+1 && isLetter(written[size]):
		return ""
	case size >= 14 && written[0] >= '2' && written[0] <= '6' && (luhn(digits) == 0 && (written[0] > '2' || size == 16 && !strings.HasPrefix(digits, "20")) || size == 16 && written != digits):
		return r.standIn("card "+digits, func(n int) string {
			card := fmt.Sprintf("%s%0*d", digits[:2], size-3, n)
			return card + fmt.Sprint((10-luhn(card+"0"))%10)
		})
	}
	id := "phone " + digits[size-phoneTail:]
	byLabel := written == digits && r.known[id] == "" && !mobile.MatchString(digits)
	if size > 15 || byLabel && !phoneKey.MatchString(label) {
		return ""
	}
	// The tail is the same in every form of the number. What precedes it is the country and the
	// start of the area, which name nobody.
	standIn := digits[:size-phoneTail] + r.standIn(id, func(n int) string { return fmt.Sprintf("5555%04d", 100+n%9900) })
	if byLabel {
		r.labelled = append(r.labelled, [2]string{digits, standIn})
	}
	return standIn
}

func luhn(digits string) (sum int) {
	for i := range len(digits) {
		d := int(digits[len(digits)-1-i] - '0')
		if i%2 == 1 {
			d = d*2%10 + d*2/10
		}
		sum += d
	}
	return sum % 10
}

// idCheck is the last character of a Chinese ID, by ISO 7064 MOD 11-2.
func idCheck(digits string) string {
	sum := 0
	for _, c := range digits {
		sum = (sum + int(c-'0')) * 2 % 11
	}
	return "10X98765432"[sum : sum+1]
}
