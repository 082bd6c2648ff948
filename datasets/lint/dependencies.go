package lint

import (
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// mostHints bounds the searches for a likely name, each of which reads every name.
const mostHints = 50

func (c *checker) dependencies() {
	all, names := c.Library.All(), c.Library.Names()
	needs, nodes := simple.NewDirectedGraph(), map[string]simple.Node{}
	for i, name := range names {
		nodes[name] = simple.Node(i)
	}
	hints := 0
	for _, s := range all {
		for _, d := range s.DependsOn {
			at := about(Error, "dependency", s, "depends_on")
			switch other := c.Library.Get(d.Name); {
			case other == nil:
				hint := ""
				if hints++; hints <= mostHints {
					hint = source.Suggest(d.Name, names)
				}
				c.add(at, "%s depends on %q, which is not in the library%s", s.Name, d.Name, hint)
			case other.Name == s.Name:
				c.add(at, "%s depends on itself", s.Name)
			default:
				needs.SetEdge(needs.NewEdge(nodes[s.Name], nodes[d.Name]))
				c.dependency(at, s, other, d.Version)
			}
		}
	}
	var cycles [][]int64
	for _, component := range topo.TarjanSCC(needs) {
		var members []int64
		for _, n := range component {
			members = append(members, n.ID())
		}
		if slices.Sort(members); len(members) > 1 {
			cycles = append(cycles, members)
		}
	}
	slices.SortFunc(cycles, slices.Compare)
	for _, members := range cycles {
		inside := map[string]bool{}
		for _, i := range members {
			inside[names[i]] = true
		}
		cycle := c.cycleFrom(names[members[0]], inside)
		at := about(Error, "dependency", c.Library.Get(cycle[0]), "depends_on")
		const longest = 12
		if at.Others = cycle[1:]; len(cycle) > longest {
			cycle = slices.Concat(cycle[:longest], []string{"…"})
		}
		c.add(at, "the dependencies form a cycle: %s → %s", strings.Join(cycle, " → "), cycle[0])
	}
}

// cycleFrom follows dependencies among skills that all lead to each other, until one comes again.
func (c *checker) cycleFrom(name string, inside map[string]bool) []string {
	var path []string
	for seen := map[string]bool{}; !seen[name]; {
		seen[name], path = true, append(path, name)
		for _, s := range c.Library.Get(name).DependsOn {
			if inside[s.Name] && s.Name != name {
				name = s.Name
				break
			}
		}
	}
	return path[slices.Index(path, name):]
}

func (c *checker) dependency(at Finding, s, other *skills.Skill, wanted string) {
	if at.Others = []string{other.Name}; other.Disabled && !s.Disabled {
		c.add(at, "%s depends on %s, which is disabled", s.Name, other.Name)
	}
	if wanted == "" || wanted == "*" || wanted == "latest" {
		return
	}
	allowed, badRange := semver.NewConstraint(wanted)
	switch version, badVersion := semver.NewVersion(other.Version); {
	case other.Version == wanted:
	case badRange != nil:
		c.add(at, "%s wants %s %q, which is not a range of versions such as ^1.2 or >=1, <3", s.Name, other.Name, wanted)
	case badVersion != nil:
		at.Severity = Warning
		c.add(at, "%s wants %s %s, which has no version such as 1.2.0 to check", s.Name, other.Name, wanted)
	case !allowed.Check(version):
		c.add(at, "%s wants %s %s, but the library has %s", s.Name, other.Name, wanted, other.Version)
	}
}
