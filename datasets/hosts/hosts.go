// Package hosts works out what an agent host shows its model of a skill library. The rules are
// those of Claude Code 2.1.358 and Codex 0.177.4 with their default settings;
// scripts/check-agents holds them to the real programs.
package hosts

import (
	"fmt"
	"path/filepath"
	"strings"

	"skilleval/datasets/skills"
)

// Sight is how much of a skill a model is shown.
type Sight int

// The degrees of sight.
const (
	Whole    Sight = iota
	Cut            // the start of its description
	NameOnly       // no description
	Unlisted       // nothing, as the list is full or the host refuses the skill
	Hidden         // nothing, as its author asked
)

// Entry is a skill's place in a host's list.
type Entry struct {
	Skill *skills.Skill
	Sight Sight
	// Label and Description are what the model reads.
	Label, Description string
}

// Listing is every skill that was offered to a host, in the host's order.
type Listing []Entry

// Host is one host's way of listing skills.
type Host struct {
	Title string
	// Why gives the reason for each sight short of Whole.
	Why map[Sight]string
	// Overflow is the sight of a skill for which the list has no room.
	Overflow Sight
	List     func([]*skills.Skill) Listing
}

// Named returns the host called claude-code or codex, as it is with that model ("" for its own).
func Named(name, model string) (Host, error) {
	switch name {
	case "claude-code":
		return ClaudeCode(model), nil
	case "codex":
		return Codex(), nil
	}
	return Host{}, fmt.Errorf("unknown host %q; use claude-code or codex", name)
}

// Text returns the list as the model reads it, and the names of the skills in it.
func (l Listing) Text() (text string, listed []string) {
	var b strings.Builder
	for _, e := range l {
		if e.Sight > NameOnly {
			continue
		}
		if b.WriteString("- " + e.Label); e.Description != "" {
			b.WriteString(": " + e.Description)
		}
		b.WriteByte('\n')
		listed = append(listed, e.Skill.Name)
	}
	return b.String(), listed
}

// With returns the skills that have that sight.
func (l Listing) With(sight Sight) []*skills.Skill {
	var found []*skills.Skill
	for _, e := range l {
		if e.Sight == sight {
			found = append(found, e.Skill)
		}
	}
	return found
}

// IsSkillFile reports whether the skill was read from a SKILL.md.
func IsSkillFile(s *skills.Skill) bool { return strings.EqualFold(filepath.Base(s.File), "SKILL.md") }

// Folder is the name of a skill's folder, or the skill's own name if it was not read from one.
func Folder(s *skills.Skill) string {
	if folder := filepath.Base(filepath.Dir(s.File)); IsSkillFile(s) && folder != "." && filepath.IsLocal(folder) {
		return folder
	}
	return s.Name
}
