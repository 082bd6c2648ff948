package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// tuneCollector lets a small heap grow freely, which saves time, and holds a large one close to
// what is live, which saves memory. Go's default of doubling suits neither.
func tuneCollector() {
	if os.Getenv("GOGC") != "" {
		return
	}
	const headroom = 24 << 20
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	var adjust func(struct{})
	adjust = func(struct{}) {
		metrics.Read(sample)
		live := max(sample[0].Value.Uint64(), 4<<20)
		debug.SetGCPercent(int(max(15, 100*headroom/live)))
		// The cleanup of a fresh object runs after the next collection.
		runtime.AddCleanup(new([64]byte), adjust, struct{}{})
	}
	adjust(struct{}{})
}
