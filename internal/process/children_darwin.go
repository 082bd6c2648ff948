package process

import "golang.org/x/sys/unix"

// children lists the running processes by parent.
func children() map[int][]int {
	below := map[int][]int{}
	all, _ := unix.SysctlKinfoProcSlice("kern.proc.all") // with no list, the group is still ended
	for _, p := range all {
		below[int(p.Eproc.Ppid)] = append(below[int(p.Eproc.Ppid)], int(p.Proc.P_pid))
	}
	return below
}
