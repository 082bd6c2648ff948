package hosts

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"skilleval/datasets/skills"
)

const (
	// codexRoom is 2% of a context of 272k tokens, less the built-in skills.
	codexRoom        = 5440 - 50
	codexLongestName = 64
	bytesPerToken    = 4
)

// Codex is Codex, which shows its model names and no descriptions.
func Codex() Host {
	return Host{
		Title: "Codex",
		Why: map[Sight]string{
			NameOnly: "it lists names alone",
			Unlisted: fmt.Sprintf("the list has room for %d tokens, and for no name over %d characters", codexRoom, codexLongestName),
			Hidden:   "allow_implicit_invocation is false",
		},
		Overflow: Unlisted,
		List:     codexList,
	}
}

func codexList(offered []*skills.Skill) Listing {
	listing, room := make(Listing, len(offered)), codexRoom
	for i, s := range slices.SortedStableFunc(slices.Values(offered), func(a, b *skills.Skill) int { return strings.Compare(a.Name, b.Name) }) {
		// The host's line also holds the path, which takes room.
		size := (len(fmt.Sprintf("- %s: (file: r1/%s/SKILL.md)\n", s.Name, Folder(s))) + bytesPerToken - 1) / bytesPerToken
		listing[i] = Entry{Skill: s, Label: s.Name, Sight: NameOnly}
		switch {
		case s.CodexManual:
			listing[i].Sight = Hidden
		case size > room || utf8.RuneCountInString(s.Name) > codexLongestName:
			listing[i].Sight = Unlisted
		default:
			room -= size
		}
	}
	return listing
}
