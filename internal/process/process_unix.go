//go:build unix

package process

import (
	"os"
	"os/exec"
	"syscall"
)

func isolate(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }

// endTree also finds the descendants that have a group of their own, as agents' shells do.
func endTree(p *os.Process) error {
	// Stopped, the group starts nothing new while its descendants are listed.
	if err := p.Signal(syscall.SIGSTOP); err != nil {
		return err
	}
	_ = syscall.Kill(-p.Pid, syscall.SIGSTOP) // here and below, one that has gone needs nothing more
	family, below := []int{p.Pid}, children()
	for i := 0; i < len(family); i++ {
		family = append(family, below[family[i]]...)
		delete(below, family[i])
	}
	for _, pid := range family {
		_ = syscall.Kill(-pid, syscall.SIGKILL)
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	return nil
}

func endGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
