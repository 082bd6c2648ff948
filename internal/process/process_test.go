//go:build linux

package process

import (
	"context"
	"io"
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

// A pipe reaches its end only once every process that inherited it has gone.
func TestChildrenEnd(t *testing.T) {
	for name, c := range map[string]struct {
		script string
		cancel bool
	}{
		"in the group":     {`(echo; exec sleep 3600) & wait`, true},
		"in a new session": {`setsid sh -c 'echo; exec sleep 3600' & wait`, true},
		"left behind":      {`sleep 3600 & echo`, false},
	} {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			r, w, err := os.Pipe()
			g.Expect(err).NotTo(HaveOccurred())
			defer r.Close()
			cmd := Command(ctx, "sh", "-c", c.script)
			cmd.Stdout = w
			g.Expect(cmd.Start()).To(Succeed())
			g.Expect(w.Close()).To(Succeed())
			g.Expect(r.Read(make([]byte, 1))).To(Equal(1))
			if c.cancel {
				cancel()
			}
			g.Expect(Wait(cmd) != nil).To(Equal(c.cancel))
			g.Expect(io.ReadAll(r)).To(BeEmpty())
		})
	}
}
