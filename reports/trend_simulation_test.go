package reports

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	"skilleval/scorers"
)

var histories = flag.Int("histories", 40, "simulated histories for each row of TestSlidesOnSimulatedNights")

// nightlyWorld is a suite of ten cases a skill, each with a chance of passing that may change.
type nightlyWorld struct {
	*rand.Rand
	chances []float64
	// retired cases are no longer in the suite, and sag is a share of tonight's trials that fail.
	retired []bool
	sag     float64
}

// draw gives 4% of flips between two runs, as hosted models do.
func (w *nightlyWorld) draw() float64 {
	switch u := w.Float64(); {
	case u < 0.8:
		return 1
	case u < 0.88:
		return 0
	}
	return w.Float64()
}

// simulateNights calls change before each night, with how far through the history it is.
func simulateNights(seed uint64, skillCount, runs int, change func(w *nightlyWorld, night int, progress float64)) *Trend {
	w := &nightlyWorld{Rand: rand.New(rand.NewPCG(seed, 1))}
	for range 10 * skillCount {
		w.chances, w.retired = append(w.chances, w.draw()), append(w.retired, false)
	}
	h, nights := &History{}, make([]*night, runs)
	for i := range nights {
		change(w, i, float64(i)/float64(runs-1))
		n := &night{library: &libraryPrint{}, scores: map[string][]float32{}}
		var scores []float32
		for c, chance := range w.chances {
			if c == len(h.cases) {
				h.cases = append(h.cases, knownCase{skills: []string{strconv.Itoa(c / 10 % skillCount)}})
			}
			if !w.retired[c] {
				n.cases, scores = append(n.cases, int32(c)), append(scores, float32(math.Floor(w.Float64()+chance*(1-w.sag))))
			}
		}
		n.scores[scorers.Pass], nights[i] = scores, n
	}
	// tokens takes its share of α, as in a real run.
	t := &Trend{Declared: []scorers.Metric{{Name: scorers.Pass, Unit: scorers.Rate}, {Name: scorers.Tokens, Unit: scorers.Count, Lower: true}}}
	h.findSlides(t, nights, Options{})
	return t
}

// TestSlidesOnSimulatedNights gives the table in docs/reports.md, with -v -histories 1000.
func TestSlidesOnSimulatedNights(t *testing.T) {
	type change = func(w *nightlyWorld, night int, progress float64)
	fade := func(share float64) change {
		return func(w *nightlyWorld, _ int, progress float64) {
			for c := range 10 {
				w.chances[c] = 1 - share*progress
			}
		}
	}
	for _, row := range []struct {
		name   string
		change change
		// power is the least share to be flagged among 50 skills, or 0 if any flag is a false alarm.
		power float64
		skill string
	}{
		{"nothing changes", func(*nightlyWorld, int, float64) {}, 0, ""},
		{"one night in ten, 20% of trials fail", func(w *nightlyWorld, _ int, _ float64) { w.sag = 0.2 * math.Floor(w.Float64()+0.1) }, 0, ""},
		{"0.2% of cases a night get a new chance", func(w *nightlyWorld, _ int, _ float64) {
			for c := range w.chances {
				if w.Float64() < 0.002 {
					w.chances[c] = w.draw()
				}
			}
		}, 0, ""},
		{"each night a harder case replaces one", func(w *nightlyWorld, night int, _ float64) {
			w.retired[night], w.retired, w.chances = true, append(w.retired, false), append(w.chances, 0.3)
		}, 0, ""},
		{"one skill fades from 100% to 70%", fade(0.3), 0.4, "0"},
		{"one skill fades from 100% to 50%", fade(0.5), 0.85, "0"},
		{"one skill loses three cases, one at a time", func(w *nightlyWorld, _ int, progress float64) {
			for c := range 3 {
				w.chances[c] = map[bool]float64{true: 1}[progress < 0.25*float64(c+1)]
			}
		}, 0.8, "0"},
		{"the suite fades by 3% of its passes", func(w *nightlyWorld, _ int, progress float64) { w.sag = 0.03 * progress }, 0.75, ""},
	} {
		t.Run(row.name, func(t *testing.T) {
			sizes := [][2]int{{50, 30}}
			if testing.Verbose() {
				sizes = append(sizes, [2]int{50, 7}, [2]int{8, 30}, [2]int{200, 30}, [2]int{50, 365})
			}
			for i, size := range sizes {
				flagged := 0
				for seed := range *histories {
					slides := simulateNights(uint64(seed), size[0], size[1], row.change).Slides
					if slices.ContainsFunc(slides, func(s Slide) bool { return row.power == 0 || s.Skill == row.skill }) {
						flagged++
					}
				}
				share := float64(flagged) / float64(*histories)
				t.Logf("%d skills, %d nights: %.1f%%", size[0], size[1], 100*share)
				if row.power == 0 {
					margin := 2 * math.Sqrt(DefaultAlpha/float64(*histories))
					NewWithT(t).Expect(share).To(BeNumerically("<=", DefaultAlpha+margin))
				} else if i == 0 {
					NewWithT(t).Expect(share).To(BeNumerically(">=", row.power))
				}
			}
		})
	}
}
