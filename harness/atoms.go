package harness

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/datasets/words"
	"skilleval/reports"
)

// systemField is the Field of an edit to the system prompt.
const systemField = "system"

// atom is the smallest change that blame can make or undo: one sentence of an edit, or the whole
// of an edit that is not prose.
type atom struct {
	edit     int
	sentence int // -1 for the whole edit
}

// history is the edits between two runs, cut into atoms.
type history struct {
	base, candidate *skills.Library
	baseSystem      string
	edits           []skills.Edit
	sentences       [][]words.Sentence // by edit
	atoms           []atom
}

func sentenceChanges(before, after string) []words.Sentence {
	return slices.DeleteFunc(words.AlignSentences(before, after), func(s words.Sentence) bool { return s.Same })
}

func newHistory(d *reports.Diff) *history {
	h := &history{base: d.Base.Library, candidate: d.Candidate.Library, baseSystem: d.Base.Settings.System, edits: slices.Clone(d.Edits)}
	if after := d.Candidate.Settings.System; after != h.baseSystem {
		h.edits = append(h.edits, skills.Edit{Field: systemField, Before: h.baseSystem, After: after, Pos: source.Pos{File: d.Candidate.SystemFile}})
	}
	h.sentences = make([][]words.Sentence, len(h.edits))
	for i, e := range h.edits {
		before := len(h.atoms)
		if slices.Contains([]string{skills.Description, skills.WhenToUse, skills.Body, systemField}, e.Field) {
			h.sentences[i] = words.AlignSentences(e.Before, e.After)
		}
		for j, s := range h.sentences[i] {
			if !s.Same {
				h.atoms = append(h.atoms, atom{i, j})
			}
		}
		if len(h.atoms) == before {
			h.atoms = append(h.atoms, atom{i, -1})
		}
	}
	return h
}

// mix returns the library and system prompt with only those atoms changed.
func (h *history) mix(made []atom) (*skills.Library, string) {
	byEdit := map[int][]int{}
	for _, a := range made {
		byEdit[a.edit] = append(byEdit[a.edit], a.sentence)
	}
	var edits []skills.Edit
	system := h.baseSystem
	for i, e := range h.edits {
		if byEdit[i] == nil {
			continue
		}
		if text, partial := partly(h.sentences[i], byEdit[i]); partial {
			e.After = text
		}
		if e.Field == systemField {
			system = e.After
		} else {
			edits = append(edits, e)
		}
	}
	return skills.Mix(h.base, h.candidate, edits), system
}

// partly writes a text with only the chosen sentences changed; partial is false if that is all of them.
func partly(sentences []words.Sentence, chosen []int) (text string, partial bool) {
	for i, s := range sentences {
		part := s.After
		if !s.Same && !slices.Contains(chosen, i) {
			part, partial = s.Before, true
		}
		// A sentence that used to come last has no space after it.
		if last, _ := utf8.DecodeLastRuneInString(text); text != "" && part != "" && last <= unicode.MaxASCII && !unicode.IsSpace(last) {
			text += " "
		}
		text += part
	}
	return strings.TrimSpace(text), partial
}

// suspectsFirst orders atoms for a case: those of the skill that took it, then of its own skill,
// then of the system prompt, and within each those that share the most words with the request.
func (h *history) suspectsFirst(atoms []atom, m reports.Move) []atom {
	asked := words.Terms(m.Request)
	ranks := make(map[atom]int, len(atoms))
	for _, a := range atoms {
		switch e := h.edits[a.edit]; {
		case e.Field == skills.Metadata || e.Field == skills.OutSchema || e.Field == skills.Body:
		case e.Skill != "" && e.Skill == m.Took:
			ranks[a] = 4000
		case slices.Contains(m.Skills, e.Skill):
			ranks[a] = 3000
		case e.Field == systemField:
			ranks[a] = 2000
		default:
			ranks[a] = 1000
		}
		removed, added := h.sides(a)
		for _, term := range words.Terms(removed + " " + added) {
			if slices.Contains(asked, term) {
				ranks[a]++
			}
		}
	}
	return slices.SortedStableFunc(slices.Values(atoms), func(a, b atom) int { return cmp.Compare(ranks[b], ranks[a]) })
}

func (h *history) sides(a atom) (removed, added string) {
	if a.sentence < 0 {
		return h.edits[a.edit].Before, h.edits[a.edit].After
	}
	s := h.sentences[a.edit][a.sentence]
	return strings.TrimSpace(s.Before), strings.TrimSpace(s.After)
}

func (h *history) culprit(a atom) reports.Culprit {
	e := h.edits[a.edit]
	c := reports.Culprit{Skill: e.Skill, Field: e.Field, Parameter: e.Parameter, Pos: e.Pos}
	c.Removed, c.Added = h.sides(a)
	c.Text = cmp.Or(c.Added, c.Removed)
	if s := cmp.Or(h.candidate.Get(e.Skill), h.base.Get(e.Skill)); s != nil {
		c.Owner = s.Owner
	}
	// Text that keeps its line breaks starts on the line after its key, or on the first of its file.
	if at := strings.Index(e.After, c.Added); c.Added != "" && at >= 0 && (e.Field == systemField || e.Field == skills.Description && strings.Contains(e.After, "\n") && source.Ext(e.File) == ".md") {
		c.Line += 1 + strings.Count(e.After[:at], "\n")
	}
	return c
}

func without(atoms []atom, undone ...atom) []atom {
	return slices.DeleteFunc(slices.Clone(atoms), func(a atom) bool { return slices.Contains(undone, a) })
}
