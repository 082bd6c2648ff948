package process

import (
	"os"
	"os/exec"
	"strconv"
)

func isolate(*exec.Cmd) {}

func endTree(p *os.Process) error {
	if exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run() != nil {
		return p.Kill()
	}
	return nil
}

// endGroup has nothing to go by: once a process has gone, Windows may give its id to another.
func endGroup(*os.Process) {}
