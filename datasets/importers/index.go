package importers

import (
	"cmp"
	"iter"
	"slices"
)

// entry is all that stays in memory of a turn as one record showed it.
type entry struct {
	key uint64
	// self is a digest of the calls so far, and parent of those before the last reply. A model
	// call that goes on from another has that one's self as its parent; 0 is for none.
	self, parent     uint32
	at               place
	choice           uint16 // a digest of the first skills used
	quoted, finished bool
}

// index holds the entries. It is sharded so that growing never copies much of it at once.
type index struct {
	shards [256][]entry
	recent []uint64
}

const recentKeys = 1 << 20

func (x *index) add(e entry) {
	if x.recent == nil {
		x.recent = make([]uint64, recentKeys)
	}
	x.recent[e.key%recentKeys] = e.key
	x.shards[e.key>>56] = append(x.shards[e.key>>56], e)
}

// has may miss a key. It only saves filing the turns that every later call quotes.
func (x *index) has(key uint64) bool { return x.recent != nil && x.recent[key%recentKeys] == key }

// groups yields the entries of each key, in the order of the log. Quoted ones are left out,
// unless one of them is all that is known.
func (x *index) groups() iter.Seq[[]entry] {
	return func(yield func([]entry) bool) {
		for _, shard := range x.shards {
			slices.SortFunc(shard, func(a, b entry) int {
				return cmp.Or(cmp.Compare(a.key, b.key), compareBool(a.quoted, b.quoted), cmp.Compare(a.at, b.at))
			})
			for start, end := 0, 0; start < len(shard); start = end {
				recorded := 0
				for ; end < len(shard) && shard[end].key == shard[start].key; end++ {
					if !shard[end].quoted {
						recorded++
					}
				}
				if !yield(shard[start : start+max(1, recorded)]) {
					return
				}
			}
		}
	}
}

func compareBool(a, b bool) int {
	if a == b {
		return 0
	} else if a {
		return 1
	}
	return -1
}

// link joins a group's model calls into occurrences of its turn, whatever their order in the
// log. It returns the last call of each occurrence, and for every call the one before it, or -1.
func link(group []entry) (last, before []int32) {
	before = slices.Repeat([]int32{-1}, len(group))
	unclaimed := map[uint32][]int32{}
	for i, e := range group {
		if !e.finished {
			unclaimed[e.self] = append(unclaimed[e.self], int32(i))
		}
	}
	claimed := make([]bool, len(group))
	for i, e := range group {
		if queue := unclaimed[e.parent]; e.parent != 0 && len(queue) > 0 {
			before[i], claimed[queue[0]], unclaimed[e.parent] = queue[0], true, queue[1:]
		}
	}
	for i := range group {
		if !claimed[i] {
			last = append(last, int32(i))
		}
	}
	return last, before
}

// Occurrences holds the times that one request was made.
type Occurrences struct {
	Key uint64

	log          *Log
	group        []entry
	last, before []int32
}

// Requests yields each distinct request, in no particular order.
func (l *Log) Requests() iter.Seq[Occurrences] {
	return func(yield func(Occurrences) bool) {
		for group := range l.index.groups() {
			last, before := link(group)
			if len(last) > 0 && !yield(Occurrences{group[0].key, l, group, last, before}) {
				return
			}
		}
	}
}

// Count is how often the request was made.
func (o Occurrences) Count() int { return len(o.last) }

// Turn reads occurrence i, with the usage of each of its model calls.
func (o Occurrences) Turn(i int) (*Turn, error) {
	t := o.log.turn(o.group[o.last[i]].at)
	for at := o.before[o.last[i]]; at >= 0; at = o.before[at] {
		earlier := o.log.turn(o.group[at].at)
		if n := len(earlier.Steps); n > 0 && n <= len(t.Steps) {
			t.Steps[n-1].Spent = earlier.Steps[n-1].Spent
		}
	}
	return t, o.log.spool.err
}

func (l *Log) turn(at place) *Turn {
	t := &Turn{}
	l.spool.get(at, t)
	return t
}

// typical returns an occurrence that made the commonest choice of skills, finished if one is,
// and how many made another choice. A tie goes to the earliest.
func (o Occurrences) typical() (best entry, others int) {
	choices, courses := map[uint16]int{}, map[uint32]int{}
	for _, i := range o.last {
		choices[o.group[i].choice]++
		courses[o.group[i].self]++
	}
	best = o.group[o.last[0]]
	for _, i := range o.last[1:] {
		e := o.group[i]
		if cmp.Or(choices[e.choice]-choices[best.choice], compareBool(e.finished, best.finished), courses[e.self]-courses[best.self]) > 0 {
			best = e
		}
	}
	return best, len(o.last) - choices[best.choice]
}
