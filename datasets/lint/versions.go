package lint

import (
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// versions holds each skill's version to what has changed since the baseline.
func (c *checker) versions() {
	var unversioned []string
	for _, was := range c.Baseline.All() {
		s := c.Library.Get(was.Name)
		if s == nil {
			if len(c.LibraryProblems) == 0 { // or else it may only be unreadable
				c.add(about(Warning, "removed", was), "%s is in the baseline, and is gone", was.Name)
			}
			continue
		}
		changed, broken := changes(was, s), breaks(was, s)
		at := about(Error, "version", s, "version")
		before, badBefore := semver.NewVersion(was.Version)
		after, badAfter := semver.NewVersion(s.Version)
		switch ordered := badBefore == nil && badAfter == nil; {
		case ordered && after.LessThan(before):
			c.add(at, "the version of %s went back from %s to %s", s.Name, was.Version, s.Version)
		case len(broken) > 0 && ordered:
			if next := nextMajor(before); after.Major() == before.Major() && (before.Major() > 0 || after.Minor() == before.Minor()) {
				c.add(at, "%s has a breaking change, so %s should be %s: %s", s.Name, s.Version, &next, strings.Join(broken, "; "))
			}
		case len(broken) > 0:
			at.Severity = Warning
			c.add(at, "%s has a breaking change, and no major version to show it: %s", s.Name, strings.Join(broken, "; "))
		case len(changed) == 0:
		case was.Version == "" && s.Version == "":
			unversioned = append(unversioned, s.Name)
		case s.Version == "":
			c.add(at, "the %s of %s changed, and its version, %s, was removed", strings.Join(changed, " and "), s.Name, was.Version)
		case was.Version == s.Version || ordered && after.Equal(before):
			c.add(at, "the %s of %s changed, but its version is still %s", strings.Join(changed, " and "), s.Name, s.Version)
		}
	}
	if len(unversioned) > 0 {
		c.Notes = append(c.Notes, fmt.Sprintf("changed since the baseline, with no version to check: %s", few(unversioned)))
	}
}

// nextMajor is the first version that ^v does not admit.
func nextMajor(v *semver.Version) semver.Version {
	if v.Major() == 0 {
		return v.IncMinor()
	}
	return v.IncMajor()
}

func changes(was, is *skills.Skill) (changed []string) {
	if strings.Join(strings.Fields(was.Summary()), " ") != strings.Join(strings.Fields(is.Summary()), " ") {
		changed = append(changed, "description")
	}
	if source.FromJSON(was.Input).Canonical() != source.FromJSON(is.Input).Canonical() {
		changed = append(changed, "input schema")
	}
	if source.FromJSON(was.Output).Canonical() != source.FromJSON(is.Output).Canonical() {
		changed = append(changed, "output schema")
	}
	return changed
}
