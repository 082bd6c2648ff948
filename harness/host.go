package harness

import (
	"errors"

	"skilleval/replay"
)

// hostLister returns how the host that s imitates lists skills, and notes what it leaves out.
func (s *session) hostLister() (replay.Lister, error) {
	return nil, errors.New("--host is not supported")
}

// externalAgent returns the program that plays the cases, and fills in the header's Settings.Agent.
func (s *session) externalAgent() (replay.Agent, error) {
	return nil, errors.New("--agent is not supported")
}
