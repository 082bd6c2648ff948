//go:build unix && !darwin

package process

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
)

// children lists the running processes by parent. Without /proc it finds none.
func children() map[int][]int {
	below := map[int][]int{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, err := os.ReadFile(path)
		if err != nil {
			continue
		}
		// The line is "pid (name) state parent …", and the name may hold anything.
		var pid, parent int
		var state string
		id, _, _ := bytes.Cut(stat, []byte(" "))
		if _, err := fmt.Sscan(string(id)+string(stat[bytes.LastIndexByte(stat, ')')+1:]), &pid, &state, &parent); err == nil {
			below[parent] = append(below[parent], pid)
		}
	}
	return below
}
