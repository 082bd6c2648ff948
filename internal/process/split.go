package process

import (
	"errors"
	"slices"

	"github.com/kballard/go-shellquote"
)

var shellOperators = []string{"|", "||", "&&", ";", ">", ">>", "<", "2>&1"}

// Words returns a program and its arguments. A single entry that is no file's name is a command
// line, which is split as a shell would, with nothing expanded.
func Words(command []string, isFile func(string) bool) ([]string, error) {
	if len(command) != 1 || isFile(command[0]) {
		return command, nil
	}
	words, err := shellquote.Split(command[0])
	if slices.ContainsFunc(words, func(word string) bool { return slices.Contains(shellOperators, word) }) {
		return nil, errors.New("no shell runs the command, so put pipes and redirections in a script")
	}
	return words, err
}
