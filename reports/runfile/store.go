package runfile

import (
	"slices"
	"strings"
)

// store keeps a run's scores in few, large objects. With one for each case and trial, the
// collector's work would grow faster than the run.
type store struct {
	entries slab[Entry]
	trials  slab[Trial]
	values  slab[float64]
	names   map[string][]string
}

type slab[T Entry | Trial | float64] struct {
	free  []T
	taken int
}

func (s *slab[T]) take(n int) []T {
	if s.taken += n; len(s.free) < n {
		s.free = make([]T, max(n, min(s.taken, 4096)))
	}
	taken := s.free[:n:n]
	s.free = s.free[n:]
	return taken
}

// shared returns one copy of each list of names, as the same few recur in every case.
func (s *store) shared(names []string) []string {
	if len(names) == 0 {
		return nil
	}
	key := strings.Join(names, "\x00")
	if s.names == nil {
		s.names = map[string][]string{}
	}
	if !slices.Equal(s.names[key], names) {
		s.names[key] = slices.Clip(slices.Clone(names))
	}
	return s.names[key]
}
