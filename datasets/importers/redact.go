package importers

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/source"
)

// redactor replaces secrets and personal numbers with stand-ins of the same shape. Stand-ins are
// numbered in the order met in one conversation, so nothing of the original can be worked out
// from them, and the same log always gives the same cases.
type redactor struct {
	known map[string]string // stand-ins by what they stand for
	done  int               // messages so far
	// labelled holds the values that only a label gave away, with their stand-ins, until backfill.
	labelled [][2]string
	// mailboxes holds what stands before the @ of each address, and of its stand-in.
	mailboxes [][2]string
}

// SharesStandIns reports whether the case holds a stand-in of the turn's, as one imported from it does.
func (t *Turn) SharesStandIns(c *datasets.Case) bool {
	ungrouped := strings.NewReplacer(" ", "", "-", "", ".", "")
	text := ungrouped.Replace(string(source.Encode(c)))
	return slices.ContainsFunc(t.StandIns, func(standIn string) bool { return strings.Contains(text, ungrouped.Replace(standIn)) })
}

// value redacts text that may be JSON, in which escapes would hide a match and keys tell secrets.
func (r *redactor) value(text string) string {
	if strings.IndexAny(text, "[{") == 0 {
		if n := source.FromJSON([]byte(text)); n != nil {
			if r.node(n, "") {
				return string(n.JSON())
			}
			return text
		}
	}
	return r.text(text)
}

func (r *redactor) node(n *source.Node, key string) (changed bool) {
	for _, item := range n.Items {
		name := key
		if n.Is(source.Object) {
			name, item.Key = item.Key, r.text(item.Key)
			changed = changed || name != item.Key
		}
		changed = r.node(item, name) || changed
	}
	was := n.Text
	switch {
	case n.Is(source.String) && len(was) >= 4 && isSecretLabel(key):
		n.Text = r.secret(was)
	case n.Is(source.String) && strings.IndexAny(was, "[{") == 0:
		n.Text = r.value(was)
	case n.Is(source.String), n.Is(source.Number) && !strings.ContainsAny(was, ".eE"):
		n.Text = r.numbers(r.words(was), key)
	}
	return changed || n.Text != was
}

func (r *redactor) text(text string) string { return r.numbers(r.words(text), "") }

// standIn returns the one for id, making it from the next ordinal if id is new.
func (r *redactor) standIn(id string, create func(ordinal int) string) string {
	if r.known == nil {
		r.known = map[string]string{}
	}
	if r.known[id] == "" {
		r.known[id] = create(len(r.known) + 1)
	}
	return r.known[id]
}

// rewrite replaces each longest run of bytes that are in the class. Scanning by hand, and giving
// only short runs to a regular expression, is many times quicker than one over the whole text.
func rewrite(text string, class func(byte) bool, with func(before, run, after string) string) string {
	var b strings.Builder
	copied := 0
	for i := 0; i < len(text); i++ {
		start := i
		for i < len(text) && class(text[i]) {
			i++
		}
		if run := text[start:i]; len(run) >= 4 {
			if replaced := with(text[:start], run, text[i:]); replaced != run {
				b.WriteString(text[copied:start] + replaced)
				copied = i
			}
		}
	}
	if copied == 0 {
		return text
	}
	return b.String() + text[copied:]
}

func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

var (
	email = regexp.MustCompile(`[\w.%+-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*\.[A-Za-z]{2,}`)
	// keyStart is how the keys of well-known issuers, and JSON web tokens, begin.
	keyStart   = regexp.MustCompile(`^(sk-(ant-|proj-)?|[spr]k_(live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|AKIA|ASIA|LTAI|AKID|AIza|ya29\.|hf_|gsk_|xai-|npm_|pypi-|eyJ)`)
	privateKey = regexp.MustCompile(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----)(.*?)(-----END|$)`)
	login      = regexp.MustCompile(`(://[^\s/:@]*:)([^\s/@]+)(@)`)
)

// minKey is the length under which a word is not taken for an issuer's key.
const minKey = 16

// words replaces keys, tokens, passwords and e-mail addresses.
func (r *redactor) words(text string) string {
	for marker, pattern := range [...]*regexp.Regexp{privateKey, login} {
		if strings.Contains(text, [...]string{"PRIVATE KEY-----", "://"}[marker]) {
			text = pattern.ReplaceAllStringFunc(text, func(match string) string {
				parts := pattern.FindStringSubmatch(match)
				return parts[1] + r.secret(parts[2]) + parts[3]
			})
		}
	}
	// A slash parts the words of a path, but a key in base64 may hold some.
	return rewrite(text, func(c byte) bool { return inSecret(c) || c == '/' }, func(before, run, after string) string {
		if !strings.Contains(run, "/") {
			return r.word(before, run, after)
		}
		if key := strings.Trim(run, ".*"); len(key) >= minKey && (r.known[key] != "" || isSecretLabel(labelOf(before))) {
			return strings.Replace(run, key, r.secret(key), 1)
		}
		return rewrite(run, inSecret, func(left, part, right string) string {
			return r.word(lastBytes(before, nearby)+lastBytes(left, nearby), part, cmp.Or(right, after))
		})
	})
}

// nearby is how much of the text before a word can say what the word is.
const nearby = 200

func lastBytes(text string, n int) string { return text[max(0, len(text)-n):] }

func inSecret(c byte) bool {
	return isDigit(c) || isLetter(c) || strings.IndexByte("._-+@%!#$*^~", c) >= 0
}

func (r *redactor) word(before, run, after string) string {
	word := strings.Trim(run, ".*")
	plain := !strings.ContainsAny(word, "0123456789_@!#$%")
	switch {
	case len(word) < 4:
	case r.known[word] != "", len(word) >= minKey && keyStart.MatchString(word) && (!plain || strings.ToLower(word) != word || len(word) >= 2*minKey),
		(!plain || len(word) >= minKey || isAssigned(before, after)) && isSecretLabel(labelOf(before)):
		return strings.Replace(run, word, r.secret(word), 1)
	case strings.Contains(word, "@") && (!strings.HasSuffix(before, ":") || !login.MatchString(lastBytes(before, nearby)+run)):
		return email.ReplaceAllStringFunc(run, func(address string) string {
			return r.standIn("mail "+strings.ToLower(address), func(n int) string {
				mailbox, _, _ := strings.Cut(address, "@")
				r.mailboxes = append(r.mailboxes, [2]string{mailbox, fmt.Sprint("user", n)})
				return fmt.Sprintf("user%d@example.com", n)
			})
		})
	}
	return run
}

// isAssigned tells "password: swordfish" from a sentence, such as "password: please reset it".
func isAssigned(before, after string) bool {
	before = strings.TrimRight(lastBytes(before, nearby), " \"'`")
	if !strings.Contains(strings.ToLower(lastBytes(before, len("password ="))), "passw") && !strings.HasSuffix(labelOf(before), "密码") {
		return false
	}
	return strings.HasSuffix(before, "=") || (strings.HasSuffix(before, ":") || strings.HasSuffix(before, "：")) && !strings.HasPrefix(after, " ")
}

// labelOf returns the end of the text before a value, without what joins the two.
func labelOf(before string) string {
	label := strings.TrimRight(before[max(0, len(before)-40):], " \t\"'`:=：是为")
	return strings.TrimSuffix(label, " is")
}

var secretLabels = []string{
	"password", "passwd", "secret", "token", "bearer", "authorization", "authorization: basic", "apikey", "api_key", "api-key", "api key",
	"secret_key", "access_key", "private_key", "密码", "密钥", "令牌",
}

func isSecretLabel(label string) bool {
	label = strings.ToLower(label)
	for _, end := range secretLabels {
		if strings.HasSuffix(label, end) {
			// A paging cursor is no secret, and a model must pass it on as it is.
			return !strings.Contains(label, "page") && !strings.Contains(label, "next")
		}
	}
	return false
}

// secret keeps the issuer's prefix, the length and the punctuation.
func (r *redactor) secret(word string) string {
	if scheme, token, ok := strings.Cut(word, "Bearer "); ok && scheme == "" {
		return "Bearer " + r.secret(token)
	}
	return r.standIn(word, func(n int) string {
		prefix := keyStart.FindString(word)
		masked := []rune(word[len(prefix):])
		ordinal := strconv.Itoa(n)
		for i := len(masked) - 1; i >= 0; i-- {
			switch c := masked[i]; {
			case strings.ContainsRune("-_. \n", c):
			case ordinal != "":
				masked[i], ordinal = rune(ordinal[len(ordinal)-1]), ordinal[:len(ordinal)-1]
			case c >= 'A' && c <= 'Z':
				masked[i] = 'X'
			case c >= '0' && c <= '9':
				masked[i] = '0'
			default:
				masked[i] = 'x'
			}
		}
		r.labelled = append(r.labelled, [2]string{word, prefix + string(masked)})
		return prefix + string(masked)
	})
}
