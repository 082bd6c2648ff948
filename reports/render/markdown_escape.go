package render

import (
	"regexp"
	"strings"
	"sync"
)

// gap is a space of no width. Backslashes do not stop GitHub and GitLab from making mentions,
// references, links and emoji, since they look for those after the Markdown is parsed.
const gap = "\u200b"

var (
	linkable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)[@#!~%&$][\w"\[]|:[\w+/:-]|www\.|gh-\d`) })
	handle   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^@[A-Za-z0-9][\w.-]*(/[\w.-]+)*$`) })
)

// prose makes text stand for itself inside a line of Markdown.
func prose(text string) string {
	text = clip(text, 300)
	// Matches can overlap, as in "@www.", and each pass breaks up one of them.
	for linkable().MatchString(text) {
		text = linkable().ReplaceAllStringFunc(text, func(found string) string { return found[:1] + gap + found[1:] })
	}
	var b strings.Builder
	for _, c := range text {
		if strings.ContainsRune("\\`*_[]<>|~$&#", c) {
			b.WriteByte('\\')
		}
		b.WriteRune(c)
	}
	return b.String()
}

// code makes a code span that is safe in a table, for names that people will copy.
func code(text string) string {
	if text = clip(text, 120); strings.TrimSpace(text) == "" || strings.ContainsAny(text, "`|\\") || strings.Contains(text, "##[") {
		return prose(text)
	}
	return "`" + text + "`"
}

// mention returns an owner so that those written as @name or @org/team are notified.
func mention(owner string) string {
	names := strings.Fields(strings.ReplaceAll(owner, ",", " "))
	for _, name := range names {
		if crowd := strings.ToLower(strings.TrimRight(name, ".")); !handle().MatchString(name) || crowd == "@all" || crowd == "@here" || len(owner) > 200 {
			return prose(owner)
		}
	}
	return strings.Join(names, " ")
}
