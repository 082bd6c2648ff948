// Package process runs other programs so that nothing they start outlives them.
package process

import (
	"context"
	"errors"
	"os/exec"
	"time"
)

// pipeGrace is how long a child that was left behind may hold the program's output open.
const pipeGrace = 2 * time.Second

// Command is exec.CommandContext, except that the end of ctx also ends the program's children.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	isolate(cmd)
	cmd.Cancel = func() error { return endTree(cmd.Process) }
	cmd.WaitDelay = pipeGrace
	return cmd
}

// Wait waits for a Command that was started, and then ends the children that it left behind.
func Wait(cmd *exec.Cmd) error {
	err := cmd.Wait()
	endGroup(cmd.Process)
	if errors.Is(err, exec.ErrWaitDelay) {
		return nil // the program itself succeeded
	}
	return err
}
