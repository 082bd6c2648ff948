package datasets

import (
	"slices"
	"strings"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// coherent checks the keys of a case against each other.
func (r *reader) coherent(c *Case, n *source.Node) {
	switch {
	case c.Direct() && (c.Request != "" || len(c.Skill) != 1 || c.MayAbstain()):
		r.fail(n, "a case with output tests one skill alone: give skill and args, and no request (for the model's reply, use answer)")
	case c.Request == "" && !c.Direct():
		r.fail(n, "the case has no request")
	case len(c.Calls) > 0 && (c.Skill != nil || c.Args != nil):
		r.fail(n, "give either calls, or skill and args")
	case c.OnlyForbids() && len(c.Never) == 0:
		r.fail(n, "the case expects nothing; give skill, calls or never (skill: none means that no skill may be used)")
	case c.Args != nil && len(c.Expected()) == 0:
		r.fail(n, "args needs a skill to apply to")
	}
	for _, name := range c.Never {
		if slices.Contains(c.Allow, name) || !c.OnlyForbids() && slices.Contains(c.Subjects(), name) {
			r.fail(n, "%q is both under never and expected or allowed", name)
		}
	}
	if r.Lenient {
		return
	}
	r.knownArgs(c, c.Skill, n.Get("args"))
	for i, call := range c.Calls {
		r.knownArgs(c, call.Skill, n.Get("calls").Items[i].Get("args"))
	}
}

// knownArgs catches a misspelt argument, which would otherwise read as the model's failure.
func (r *reader) knownArgs(c *Case, names Names, args *source.Node) {
	if IsMatcher(args) || len(args.Each()) == 0 {
		return
	}
	var known []string
	for _, name := range names {
		s := c.Library(r.Library).Get(name)
		if s == nil {
			continue
		}
		schema, _ := skills.Compile(s.Input)
		if schema == nil || schema.Root.Get("$ref", "anyOf", "oneOf", "allOf", "patternProperties") != nil {
			return
		}
		if extra := schema.Root.Get("additionalProperties"); extra != nil && extra.Text != "false" {
			return
		}
		for _, p := range schema.Root.Get("properties").Each() {
			known = append(known, p.Key)
		}
	}
	for _, arg := range args.Items {
		if len(known) > 0 && !slices.Contains(known, arg.Key) && arg.Get("$absent", "$optional") == nil && !slices.Contains(c.Tags, Observed) {
			r.fail(arg, "%s has no parameter %q%s", strings.Join(names, " or "), arg.Key, source.Choices(arg.Key, known))
		}
	}
}
