package reports

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/reports/runfile"
	"skilleval/scorers"
)

// History gathers runs for a Trend. It keeps a few bytes for each case of a run, not the run.
// The zero value is ready, and Add may be called from many goroutines.
type History struct {
	mu        sync.Mutex
	nights    map[string]*night
	libraries map[string]*libraryPrint
	index     map[caseKey]int32
	cases     []knownCase
}

// caseKey says which scores are of the same thing.
type caseKey struct{ id, digest, scoring string }

type knownCase struct {
	caseKey
	skills []string
}

// libraryPrint is enough of a library to tell which skills changed.
type libraryPrint struct {
	digests map[string]string
	owners  map[string]string
}

// night is what a trend needs of one run.
type night struct {
	Point
	outline          *runfile.Run // its header and served models only
	library          *libraryPrint
	scored, observed int
	replayed         bool
	skills           []skillRate
	cases            []int32              // indexes into History.cases
	scores           map[string][]float32 // by metric, in the order of cases
}

type skillRate struct {
	skill  string
	metric int
	value  float64
}

// ReadHistory reads run files a few at a time, and reports every one that cannot be read.
func ReadHistory(paths ...string) (*History, error) {
	h, errs := &History{}, make([]error, len(paths))
	var group errgroup.Group
	group.SetLimit(min(4, runtime.GOMAXPROCS(0)))
	for i, path := range paths {
		group.Go(func() error {
			var run *runfile.Run
			if run, errs[i] = runfile.Open(path); errs[i] == nil {
				h.Add(run)
			}
			return nil
		})
	}
	return h, errors.Join(append(errs, group.Wait())...)
}

// Watched reports whether a metric is tested for a slide. pass stands for its parts.
func Watched(m scorers.Metric) bool { return !m.Informative && !scorers.PartOfPass(m.Name) }

// Add takes in a run, in any order. Of two copies of one run, the fuller is kept.
func (h *History) Add(run *runfile.Run) {
	s := Summarize(run)
	n := &night{
		Point:   Point{File: run.Path, Started: run.Started, Model: s.Model, Cases: s.Cases, Undecided: s.Undecided, Metrics: Estimates{}},
		outline: &runfile.Run{Header: run.Header, Served: run.Served},
		scored:  s.Trials - s.Errors, observed: s.Observed, replayed: run.Usage.Reused > 0,
	}
	if run.Shard != nil && n.Undecided == "" {
		n.Undecided = "it is one shard; skilleval merge joins the shards"
	}
	if n.Undecided == "" {
		n.keepScores(s)
	}
	// A run that became a baseline has more repeats, but is the same run.
	identity := source.Digest(string(source.Encode(runfile.Header{Started: run.Started, Label: run.Label, Settings: run.Settings, Shard: run.Shard})), run.Library.Digest())

	h.mu.Lock()
	defer h.mu.Unlock()
	if h.nights == nil {
		h.nights, h.libraries, h.index = map[string]*night{}, map[string]*libraryPrint{}, map[caseKey]int32{}
	}
	if twin := h.nights[identity]; twin != nil && (twin.scored > n.scored || twin.scored == n.scored && twin.File <= n.File) {
		return
	}
	h.nights[identity], n.library, n.cases = n, h.print(run.Library), h.number(run)
}

func (n *night) keepScores(s *Summary) {
	run := s.Run
	n.Metrics, n.scores = s.Metrics, map[string][]float32{}
	for i, m := range run.Metrics {
		for name, estimates := range s.Skills {
			if e, ok := estimates[m.Name]; ok && m.Unit == scorers.Rate && !m.Informative {
				n.skills = append(n.skills, skillRate{name, i, e.Value})
			}
		}
		if !Watched(m) || s.Metrics[m.Name].N == 0 {
			continue
		}
		scores := slices.Repeat([]float32{float32(math.NaN())}, len(run.Entries))
		for j, e := range run.Entries {
			if value, trials := mean(run.Main(e), i); trials > 0 {
				scores[j] = float32(value)
			}
		}
		n.scores[m.Name] = scores
	}
}

// number gives each case of a run its index, which it shares with the same case in other runs.
func (h *History) number(run *runfile.Run) []int32 {
	// These settings change what pass is made of, so scores across such a change do not pair.
	s := run.Settings
	scoring := source.Digest(strconv.FormatBool(s.Model == runfile.Lexical), s.Mode, s.JudgeIdentity, strings.Join(s.Executed, "\x00"))
	indexes := make([]int32, len(run.Entries))
	for i, e := range run.Entries {
		key := caseKey{e.ID, e.Digest, scoring}
		index, known := h.index[key]
		if !known {
			index = int32(len(h.cases))
			h.index[key], h.cases = index, append(h.cases, knownCase{key, e.Skills})
		}
		indexes[i] = index
	}
	return indexes
}

func (h *History) print(library *skills.Library) *libraryPrint {
	p := h.libraries[library.Digest()]
	if p == nil {
		p = &libraryPrint{map[string]string{}, map[string]string{}}
		for _, s := range library.All() {
			if p.digests[s.Name] = skills.NewLibrary(s).Digest(); s.Owner != "" {
				p.owners[s.Name] = s.Owner
			}
		}
		h.libraries[library.Digest()] = p
	}
	return p
}
