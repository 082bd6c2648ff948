package importers

import (
	"slices"
	"strings"

	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// messages redacts in place those of a conversation that are not done yet. A host's own calls and
// their results are never kept, so need none.
func (r *redactor) messages(list []message, hosted bool) {
	for ; r.done < len(list); r.done++ {
		m := &list[r.done]
		if hosted && m.Role == chat.Tool {
			continue
		}
		if m.Content = r.value(m.Content); !hosted {
			for j := range m.Calls {
				r.adoptMailboxes(m.Calls[j].Args, list[:r.done])
				m.Calls[j].Args = r.value(m.Calls[j].Args)
			}
		}
	}
}

// adoptMailboxes gives a stand-in to an argument that the model can only have cut from an e-mail
// address, such as a user's id. It could not be worked out from the redacted address otherwise.
func (r *redactor) adoptMailboxes(args string, before []message) {
	for _, pair := range r.mailboxes {
		name := pair[0]
		if r.known[name] == "" && strings.Contains(args, `"`+name+`"`) && !slices.ContainsFunc(before, func(m message) bool {
			return strings.Contains(m.Content, name) || slices.ContainsFunc(m.Calls, func(c chat.Call) bool { return strings.Contains(c.Args, name) })
		}) {
			r.known[name] = pair[1]
		}
	}
}

// backfill replaces, in messages that are redacted already, what a later label gave away: a user
// writes a bare password, and only the call names it as one. It reports whether any changed.
func (r *redactor) backfill(list []message) (changed bool) {
	replace := func(text *string, pair [2]string) {
		was := *text
		*text = replaceWord(was, pair[0], pair[1])
		changed = changed || *text != was
	}
	for _, pair := range r.labelled {
		for i := range list {
			replace(&list[i].Content, pair)
			for j := range list[i].Calls {
				replace(&list[i].Calls[j].Args, pair)
			}
		}
	}
	r.labelled = nil
	return changed
}

// replaceWord leaves alone a longer word that holds old, and a key of a JSON object.
func replaceWord(text, old, with string) string {
	if old == "" || !strings.Contains(text, old) {
		return text
	}
	if n := source.FromJSON([]byte(text)); n.Is(source.Object) || n.Is(source.List) {
		if replaceInValues(n, old, with) {
			return string(n.JSON())
		}
		return text
	}
	inWord := func(c byte) bool { return isDigit(c) || isLetter(c) || c == '_' }
	parts := strings.Split(text, old)
	var b strings.Builder
	for i, before := range parts[:len(parts)-1] {
		if after := parts[i+1]; before != "" && inWord(before[len(before)-1]) || after != "" && inWord(after[0]) {
			b.WriteString(before + old)
		} else {
			b.WriteString(before + with)
		}
	}
	return b.String() + parts[len(parts)-1]
}

func replaceInValues(n *source.Node, old, with string) (changed bool) {
	for _, item := range n.Items {
		changed = replaceInValues(item, old, with) || changed
	}
	was := n.Text
	if n.Is(source.String) {
		n.Text = replaceWord(was, old, with)
	}
	return changed || n.Text != was
}
