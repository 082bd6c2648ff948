package hosts

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/mattn/go-runewidth"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"skilleval/datasets/skills"
)

const (
	// claudeLongest bounds a description with its when_to_use, in UTF-16 units.
	claudeLongest = 1536
	// claudeOwn is what the built-in skills take of the budget.
	claudeOwn = 6314
)

// SmallContext is a model under which Claude Code has its smallest budget.
const SmallContext = "claude-haiku-4-5"

// olderClaude matches the models up to 4.6, whose context is 200k tokens unless [1m] is asked for.
var olderClaude = regexp.MustCompile(`claude-(3|(haiku|sonnet|opus)-4(-[0-6]\b|-20|[^-]|$))`)

// claudeBudget is 1% of the model's context, in terminal columns.
func claudeBudget(model string) int {
	switch older := olderClaude.MatchString(model); {
	case older && strings.HasSuffix(model, "[1m]"):
		return 40_000
	case older:
		return 8_000
	}
	return 30_000
}

// ClaudeCode is Claude Code with that model, and with no record of which skills are used most.
func ClaudeCode(model string) Host {
	room, title := claudeBudget(model)-claudeOwn, "Claude Code"
	if claudeBudget(model) == claudeBudget(SmallContext) {
		title += " with a 200k context"
	}
	return Host{
		Title: title,
		Why: map[Sight]string{
			Cut:      fmt.Sprintf("it stops at %d characters", claudeLongest),
			NameOnly: fmt.Sprintf("the list has room for %d characters, a Chinese one counting as two", room),
			Hidden:   "disable-model-invocation is set",
		},
		Overflow: NameOnly,
		List:     func(offered []*skills.Skill) Listing { return claudeList(offered, room) },
	}
}

var (
	lineBreaks = regexp.MustCompile(`[\r\n]+`)
	// columns does not depend on the locale, as runewidth's default does.
	columns = (&runewidth.Condition{StrictEmojiNeutral: true}).StringWidth
)

// claudeList keeps every name, and then each description that still fits, in order.
func claudeList(offered []*skills.Skill, room int) Listing {
	listing := make(Listing, len(offered))
	for i, s := range offered {
		e := Entry{Skill: s, Label: s.Name, Sight: Hidden}
		if folder := Folder(s); folder != s.Name {
			// The host puts the folder first; here the name leads, as a skill is loaded by it.
			e.Label += " (" + folder + ")"
		}
		if !s.Manual {
			e.Description, e.Sight = claudeDescription(s)
			room -= columns(e.Label) + len("- \n")
		}
		listing[i] = e
	}
	order := collate.New(language.Und)
	slices.SortStableFunc(listing, func(a, b Entry) int { return order.CompareString(Folder(a.Skill), Folder(b.Skill)) })
	for i, e := range listing {
		switch size := columns(e.Description) + len(": "); {
		case e.Sight == Hidden:
		case size <= room:
			room -= size
		default:
			listing[i].Description, listing[i].Sight = "", NameOnly
		}
	}
	return listing
}

func claudeDescription(s *skills.Skill) (string, Sight) {
	text := s.Description
	if s.WhenToUse != "" {
		text += " - " + s.WhenToUse
	}
	text = lineBreaks.ReplaceAllString(text, " ")
	units := utf16.Encode([]rune(text))
	if len(units) <= claudeLongest {
		return text, Whole
	}
	return string(utf16.Decode(units[:claudeLongest-1])) + "…", Cut
}
