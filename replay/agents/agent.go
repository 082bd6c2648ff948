// Package agents plays a task by driving a real program: Claude Code, Codex, or any command that
// speaks a small JSON protocol. Each trial runs in a folder of its own.
package agents

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"skilleval/datasets/source"
	"skilleval/internal/process"
	"skilleval/replay"
	"skilleval/replay/models"
)

// Options is what a program is told, besides the task. Zero values leave its own defaults.
type Options struct {
	Model, BaseURL, Key, System string
	MaxTurns                    int
	Timeout                     time.Duration // of a whole trial; 0 for none
	// Dir is where a relative path in the command is looked for, after the working directory.
	Dir string
}

// Program is a replay.Agent that runs a program once for each trial.
type Program struct {
	Options
	words []string
	known string // "claude", "codex", or "" for a command that speaks the protocol
}

// driver is what differs between programs.
type driver interface {
	// prepare writes the trial's files, and says how to start the program.
	prepare(context.Context) (launch, error)
	// read takes one line of the program's events.
	read(line []byte) error
}

// New returns the agent for a program and its arguments. A single entry may be a command line,
// which is split into words as a shell would, with nothing expanded.
func New(command []string, o Options) (*Program, error) {
	p := &Program{Options: o}
	var err error
	if p.words, err = process.Words(command, p.isFile); err != nil {
		return nil, fmt.Errorf("--agent: %w", err)
	}
	if len(p.words) == 0 {
		return nil, errors.New("--agent is empty; give claude, codex or a command")
	}
	if name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(p.words[0]), ".exe"), ".cmd"); name == "claude" || name == "codex" {
		p.known = name
	}
	return p, nil
}

// Name identifies the program in a run file, which must hold no command.
func (p *Program) Name() string {
	if p.Plain() {
		return p.known
	}
	return cmp.Or(p.known, "command") + "-" + source.Digest(p.words...)[:8]
}

// Plain reports whether the program is a host with no arguments of the user's.
func (p *Program) Plain() bool { return p.known != "" && len(p.words) == 1 }

// Host returns the name of the host that the program is, as package hosts knows it, or "".
func (p *Program) Host() string {
	return map[string]string{"claude": "claude-code", "codex": "codex"}[p.known]
}

// Check reports a program that is not installed.
func (p *Program) Check() error {
	_, err := p.argv()
	return err
}

// locate returns the absolute path of what a word names, or "".
func (p *Program) locate(word string) string {
	for _, path := range []string{word, filepath.Join(p.Dir, word)} {
		if _, err := os.Stat(path); err == nil && word != "" {
			absolute, _ := filepath.Abs(path)
			return absolute
		}
	}
	return ""
}

func (p *Program) isFile(word string) bool {
	info, err := os.Stat(p.locate(word))
	return err == nil && !info.IsDir()
}

// argv makes the command's paths absolute, since it runs in the trial's folder.
func (p *Program) argv() ([]string, error) {
	argv := make([]string, len(p.words))
	for i, word := range p.words {
		if argv[i] = word; word != filepath.Base(word) || i > 0 && p.isFile(word) {
			argv[i] = cmp.Or(p.locate(word), word)
		}
	}
	path, err := exec.LookPath(argv[0])
	switch {
	case err == nil:
		argv[0] = path
		return argv, nil
	case p.isFile(argv[0]) && errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("--agent: %s is not on the PATH; for the file here, write ./%[1]s", argv[0])
	}
	return nil, fmt.Errorf("--agent: cannot run %s: %w", p.words[0], errors.Unwrap(err))
}

// Play implements replay.Agent.
func (p *Program) Play(ctx context.Context, task replay.Task) (replay.Trace, error) {
	argv, err := p.argv()
	if err != nil {
		return replay.Trace{}, models.Errorf(models.Fatal, "the agent is no longer installed")
	}
	home, err := os.MkdirTemp("", "skilleval-agent-")
	if err != nil {
		return replay.Trace{}, models.Errorf(models.Fatal, "no folder for the trial: %v", err)
	}
	defer os.RemoveAll(home)
	t := &trial{Options: p.Options, task: &task, home: home, work: filepath.Join(home, "work")}
	var d driver = &command{t}
	switch p.known {
	case "claude":
		d = &claude{trial: t, open: map[string]*message{}}
	case "codex":
		d = &codex{trial: t}
	}
	l, err := d.prepare(ctx)
	if err != nil {
		return replay.Trace{}, models.Errorf(models.Fatal, "the trial's folder could not be written: %v", err)
	}
	err = t.run(ctx, argv, l, d)
	return t.trace, err
}
