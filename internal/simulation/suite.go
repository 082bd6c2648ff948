// Package simulation measures the gate and blame through the real harness, against a simulated
// model whose pass rates are known.
package simulation

import (
	"context"
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"

	"skilleval/datasets"
	"skilleval/datasets/chat"
	"skilleval/datasets/skills"
	"skilleval/harness"
	"skilleval/replay/models"
)

// Shape describes a kind of suite.
type Shape struct {
	Name  string
	Sizes []int // cases by skill
	// Flaky is the share of cases that pass at a rate drawn from U(0,1). A third of them flip
	// between two runs. Another 8% never pass.
	Flaky float64
	// Bunched puts the flaky cases in the first two skills, whose every case is then flaky.
	Bunched bool
	// Slip, if set, is the chance that any trial of any passing case fails.
	Slip float64
}

// Even returns the sizes of so many skills with so many cases each.
func Even(skills, cases int) []int { return slices.Repeat([]int{cases}, skills) }

// Design is the suite of 50 skills with 10 cases each, in which 4% of verdicts flip.
var Design = Shape{Name: "50 × 10", Sizes: Even(50, 10), Flaky: 0.12}

const neverPass = 0.08

// Suite is a drawn suite, with the true pass rate of each case.
type Suite struct {
	Shape
	Library *skills.Library
	Cases   []*datasets.Case
	Rates   []float64
	skillOf []int
	byText  map[string]int
	rng     *rand.Rand
}

// SkillName names the skill with that number.
func SkillName(i int) string { return fmt.Sprintf("skill%03d", i) }

// Rival returns the skill to which a skill's failures go. Rivals come in pairs, on one topic.
func (s *Suite) Rival(skill int) int { return min(skill^1, len(s.Library.Skills)-1) }

// Draw makes a suite of the shape.
func (shape Shape) Draw(seed uint64) *Suite {
	s := &Suite{Shape: shape, Library: skills.NewLibrary(), byText: map[string]int{}, rng: rand.New(rand.NewPCG(seed, 1))}
	for k, size := range shape.Sizes {
		s.Library.Skills = append(s.Library.Skills, &skills.Skill{
			Name: SkillName(k), Input: []byte(`{"type":"object"}`),
			Description: fmt.Sprintf("Handles task%d of topic%d. Ask for details first.", k, k/2),
		})
		for range size {
			rate := 1 - shape.Slip
			switch u := s.rng.Float64(); {
			case shape.Bunched && k < 2, u < shape.Flaky:
				rate = s.rng.Float64()
			case u < shape.Flaky+neverPass:
				rate = 0
			}
			i := len(s.Cases)
			c := &datasets.Case{ID: fmt.Sprint("c", i), Request: fmt.Sprintf("Request %d, on task%d of topic%d", i, k, k/2), Skill: datasets.Names{SkillName(k)}}
			s.Cases, s.Rates, s.skillOf, s.byText[c.Request] = append(s.Cases, c), append(s.Rates, rate), append(s.skillOf, k), i
		}
	}
	return s
}

// pick returns up to n of the cases that satisfy ok, at random.
func (s *Suite) pick(n int, ok func(i int) bool) []int {
	chosen := slices.DeleteFunc(s.rng.Perm(len(s.Cases)), func(i int) bool { return !ok(i) })
	return chosen[:min(n, len(chosen))]
}

// victim picks a skill and three of its cases that always pass.
func (s *Suite) victim() (skill int, cases []int) {
	for len(cases) < 3 {
		skill = s.rng.IntN(len(s.Library.Skills))
		cases = s.pick(3, func(i int) bool { return s.skillOf[i] == skill && s.Rates[i] == 1 })
	}
	return skill, cases
}

// Edited returns the library with each given skill's description rewritten.
func (s *Suite) Edited(rewrite map[int]func(string) string) *skills.Library {
	library := skills.NewLibrary()
	for k, skill := range s.Library.Skills {
		copied := *skill
		if f := rewrite[k]; f != nil {
			copied.Description = f(skill.Description)
		}
		library.Skills = append(library.Skills, &copied)
	}
	return library
}

// Model is a simulated model. Its nth answer to a case depends on the seed alone, so results do
// not vary with the order of concurrent calls.
type Model struct {
	*Suite
	// Rate gives a case's pass rate under the tools that the model is shown.
	Rate  func(c int, tools *models.Toolset) float64
	Calls atomic.Int64
	seed  uint64
	asked []atomic.Uint64
}

// Model returns a model that passes each case at its rate.
func (s *Suite) Model(rates []float64) *Model {
	return &Model{Suite: s, Rate: func(c int, _ *models.Toolset) float64 { return rates[c] }, seed: s.rng.Uint64(), asked: make([]atomic.Uint64, len(s.Cases))}
}

// Complete implements models.Model.
func (m *Model) Complete(_ context.Context, r models.Request) (models.Reply, error) {
	m.Calls.Add(1)
	c := m.byText[r.Messages[0].Content]
	hash := fnv.New64a()
	fmt.Fprint(hash, c, " ", m.asked[c].Add(1))
	reply := models.Reply{Usage: &chat.Usage{Input: 1000, Output: 10}}
	skill := m.skillOf[c]
	if rand.New(rand.NewPCG(m.seed, hash.Sum64())).Float64() < m.Rate(c, r.Tools) {
		reply.Calls = []chat.Call{{Name: SkillName(skill)}}
	} else if rival := m.Rival(skill); rival != skill {
		reply.Calls = []chat.Call{{Name: SkillName(rival)}}
	}
	return reply, nil
}

// Config returns the settings that play the suite against a library and a model.
func (s *Suite) Config(library *skills.Library, model *Model) harness.Config {
	return harness.Config{Library: library, Suite: s.Cases, Client: model, Concurrency: 1}
}

// Shows reports whether a skill's description holds the text.
func Shows(tools *models.Toolset, skill int, text string) bool {
	return strings.Contains(tools.Tools[skill].Description, text)
}

// Hard lists suites that invite false alarms, each with the repeats of its baseline.
var Hard = []struct {
	Shape
	Repeats int
}{
	{Shape{Name: "50 × 10, 8% flips", Sizes: Even(50, 10), Flaky: 0.24}, 3},
	{Shape{Name: "1 × 20, 8% flips", Sizes: Even(1, 20), Flaky: 0.24}, 3},
	{Shape{Name: "5 × 10, 8% flips", Sizes: Even(5, 10), Flaky: 0.24}, 3},
	{Shape{Name: "200 × 25, 8% flips", Sizes: Even(200, 25), Flaky: 0.24}, 3},
	{Shape{Name: "30 skills of 1 to 150 cases, 8% flips", Sizes: slices.Concat([]int{150, 80, 40, 30}, Even(6, 15), Even(8, 6), Even(8, 3), Even(4, 1)), Flaky: 0.24}, 3},
	{Shape{Name: "50 × 10, two skills all flaky", Sizes: Even(50, 10), Flaky: 0.02, Bunched: true}, 3},
	{Shape{Name: "two skills of 30 all flaky, and 44 × 10", Sizes: append(Even(2, 30), Even(44, 10)...), Bunched: true}, 3},
	{Shape{Name: "50 × 10, every trial fails 5% of the time", Sizes: Even(50, 10), Slip: 0.05}, 3},
	{Shape{Name: "50 × 10, 8% flips, baseline of one trial", Sizes: Even(50, 10), Flaky: 0.24}, 1},
	{Shape{Name: "50 × 10, two skills all flaky, baseline of one trial", Sizes: Even(50, 10), Flaky: 0.02, Bunched: true}, 1},
}
