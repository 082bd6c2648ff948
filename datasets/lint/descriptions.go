package lint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"skilleval/datasets/hosts"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/datasets/words"
)

const (
	fewestWords    = 4
	mostParameters = 5
)

// wordCount takes two characters of an unspaced script as a word, as most Chinese words have two.
func wordCount(text string) float64 {
	count := 0.0
	for _, u := range units(text) {
		if first, _ := utf8.DecodeRuneInString(u.text); words.Unspaced(first) {
			count += 0.5
		} else {
			count++
		}
	}
	return count
}

func (c *checker) description(s *skills.Skill) {
	at := func(rule string) Finding { return described(about(Warning, rule, s), s) }
	switch size, markdown := utf8.RuneCountInString(s.Description), hosts.IsSkillFile(s); {
	case size == 0 && markdown: // reading it was an error
	case s.Summary() == "":
		c.add(at("short-description"), "%s has no description, so a model has only its name to go by", s.Name)
	case wordCount(s.Summary()) < fewestWords:
		c.add(at("short-description"), "%s is described only as %q; say what it does and when to use it", s.Name, s.Summary())
	case size > longestDescription && !markdown:
		c.add(at("long-description"), "the description of %s has %d characters, sent with every request; keep it within %d", s.Name, size, longestDescription)
	}
}

// described places a finding at the skill's description.
func described(f Finding, s *skills.Skill) Finding {
	f.Line = cmp.Or(s.DescriptionLine, f.Line)
	return f
}

func (c *checker) parameters(s *skills.Skill) {
	root := source.FromJSON(s.Input)
	all := resolve(root, root).Get("properties").Each()
	var bare []string
	for _, p := range all {
		if cmp.Or(p.Get("description").Str(), resolve(root, p).Get("description").Str()) == "" {
			bare = append(bare, p.Key)
		}
	}
	if len(bare) > 0 {
		c.add(about(Warning, "undescribed-parameter", s), "%s does not describe %s", s.Name, few(bare))
	}
	if len(all) > mostParameters {
		c.add(about(Warning, "many-parameters", s), "%s takes %d parameters; more than %d are hard to fill in right", s.Name, len(all), mostParameters)
	}
}

// budgets reports what a host would keep from the model against the author's wish.
func (c *checker) budgets() {
	cut := map[*skills.Skill]bool{}
	for _, host := range c.Hosts {
		listing := host.List(c.Library.Enabled())
		for _, s := range listing.With(hosts.Cut) {
			if !cut[s] {
				cut[s] = true
				c.add(described(about(Warning, "host-budget", s), s), "%s cuts the description of %s: %s", host.Title, s.Name, host.Why[hosts.Cut])
			}
		}
		lost := listing.With(host.Overflow)
		if len(lost) == 0 {
			continue
		}
		var names []string
		for _, s := range lost {
			names = append(names, s.Name)
		}
		f, what := described(about(Warning, "host-budget", lost[0]), lost[0]), "shows no description for"
		if f.Others = names[1:]; host.Overflow == hosts.Unlisted {
			what = "leaves out"
		}
		c.add(f, "%s %s %d of %d skills (%s): %s", host.Title, what, len(lost), len(listing), host.Why[host.Overflow], few(names))
	}
}

// Catalog is what offering the skills adds to every request, estimated with the o200k vocabulary.
type Catalog struct {
	Tokens int `json:"tokens"`
	// Skills holds the enabled skills, the dearest first.
	Skills []Cost `json:"skills"`
}

// Cost is one skill's part of the catalogue.
type Cost struct {
	Skill  string `json:"skill"`
	Tokens int    `json:"tokens"`
}

// catalog counts skills as a run shows them by default: as tools if any has a schema, or as a list.
func catalog(library *skills.Library) Catalog {
	c, tools := Catalog{Skills: []Cost{}}, library.HasSchemas()
	for _, s := range library.Enabled() {
		text := fmt.Sprintf("- %s: %s\n", s.Name, s.Summary())
		if tools {
			text = string(source.Encode(struct {
				Name        string          `json:"name"`
				Description string          `json:"description"`
				Parameters  json.RawMessage `json:"parameters,omitempty"`
			}{s.Name, s.Summary(), s.Input}))
		}
		tokens := words.Tokens(text)
		c.Tokens, c.Skills = c.Tokens+tokens, append(c.Skills, Cost{s.Name, tokens})
	}
	slices.SortStableFunc(c.Skills, func(a, b Cost) int { return b.Tokens - a.Tokens })
	return c
}
