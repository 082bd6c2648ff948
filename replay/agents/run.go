package agents

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"skilleval/datasets/source"
	"skilleval/internal/process"
	"skilleval/replay/models"
)

// launch is how a program is started for one trial.
type launch struct {
	args, env []string
	stdin     string
	// log, if set, matches the file that holds the events in place of standard output.
	log string
}

// run starts the program, and ends it as soon as the trial has an ending.
func (t *trial) run(ctx context.Context, argv []string, l launch, d driver) error {
	running, stop := context.WithCancel(ctx)
	defer stop()
	timedOut := errors.New("timed out")
	if t.Timeout > 0 {
		running, stop = context.WithTimeoutCause(running, t.Timeout, timedOut)
		defer stop()
	}
	cmd := process.Command(running, argv[0], slices.Concat(l.args, argv[1:])...)
	var stderr tail
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stderr = t.work, l.env, strings.NewReader(l.stdin), &stderr
	pipe, stdout := io.Pipe()
	exited := make(chan struct{})
	var events io.ReadCloser = &follower{pattern: l.log, home: t.home, exited: exited}
	if l.log == "" {
		events, cmd.Stdout = pipe, stdout
	}
	t.since = time.Now()
	if err := cmd.Start(); err != nil {
		return cmp.Or[error](ctx.Err(), models.Errorf(models.Fatal, "the agent could not be started: %v", cmp.Or(errors.Unwrap(err), err)))
	}
	var exit error
	go func() {
		exit = errors.Join(process.Wait(cmd), stdout.Close())
		close(exited)
	}()
	err := t.follow(events, d)
	late := errors.Is(context.Cause(running), timedOut)
	stop()
	_ = events.Close() // so that nothing waits to be read
	<-exited

	fault, why := models.Transient, ""
	switch {
	case err == nil && t.trace.Ending != "":
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case late && t.retrying:
		why = "the agent's server was still failing after " + t.Timeout.String()
	case late:
		why = "the agent was still at work after " + t.Timeout.String() + "; raise --timeout if it needs longer" + stderr.quote()
	case err != nil:
		fault, why = models.FaultOf(err), err.Error()
	case exit != nil:
		why = "the agent failed (" + exit.Error() + ")" + stderr.quote()
	default:
		why = "the agent ended without an answer" + stderr.quote()
	}
	return models.Errorf(fault, "%s", t.redact(why, l.env))
}

func (t *trial) follow(events io.Reader, d driver) error {
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, source.MaxLine)
	for t.trace.Ending == "" && lines.Scan() {
		if err := d.read(lines.Bytes()); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return models.Errorf(models.Rejected, "the agent's output could not be read: %v", err)
	}
	return nil
}

var secretName = regexp.MustCompile(`(?i)key|token|secret|password|_url$`)

// redact keeps keys and addresses out of an error, which goes into the run file.
func (t *trial) redact(text string, env []string) string {
	for _, entry := range append([]string{"KEY=" + t.Key, "BASE_URL=" + t.BaseURL}, env...) {
		if name, value, _ := strings.Cut(entry, "="); len(value) >= 8 && secretName.MatchString(name) {
			text = strings.ReplaceAll(text, value, "$"+name)
		}
	}
	return text
}

// tail keeps the end of what is written to it.
type tail struct{ end []byte }

func (t *tail) Write(p []byte) (int, error) {
	t.end = append(t.end, p...)
	t.end = t.end[max(0, len(t.end)-2048):]
	return len(p), nil
}

// quote returns the last line, where programs say why they failed.
func (t *tail) quote() string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(t.end), ""))
	if text == "" {
		return ""
	}
	return "; it last said: " + text[strings.LastIndexByte(text, '\n')+1:]
}

// follower reads a file as it grows, from when it appears until its writer has exited.
type follower struct {
	home, pattern string
	exited        <-chan struct{}
	file          *os.File
}

func (f *follower) Read(p []byte) (int, error) {
	for last := false; ; {
		if n, err := f.attempt(p); n > 0 || last || !errors.Is(err, io.EOF) {
			return n, err
		}
		select {
		case <-f.exited:
			last = true
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (f *follower) attempt(p []byte) (n int, err error) {
	if f.file == nil {
		found, _ := fs.Glob(os.DirFS(f.home), f.pattern) // the pattern is ours
		if len(found) == 0 {
			return 0, io.EOF
		}
		if f.file, err = os.Open(filepath.Join(f.home, found[0])); err != nil {
			return 0, err
		}
	}
	return f.file.Read(p)
}

func (f *follower) Close() error { return f.file.Close() }
