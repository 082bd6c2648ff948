package execute

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"skilleval/internal/process"
	"skilleval/replay/models"
)

// Command is a program that reads a call's arguments on standard input and writes its result.
type Command struct {
	// Variables holds those of the environment that went into env, to be redacted.
	Variables map[string]string

	words []string
	env   map[string]string
}

// NewCommand finds a program, without starting it. As it will run in another folder, the words
// that name files in dir become absolute paths. It gets env beside the inherited variables.
func NewCommand(words []string, dir string, env map[string]string) (*Command, error) {
	if len(words) == 0 || words[0] == "" {
		return nil, errors.New("the command is empty")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	words = slices.Clone(words)
	for i, word := range words {
		path := filepath.Join(dir, word)
		info, err := os.Stat(path)
		isPath := strings.ContainsAny(word, `/\`)
		switch {
		case filepath.IsAbs(word):
		case i == 0 && isPath, i > 0 && err == nil && (info.Mode().IsRegular() || isPath):
			words[i] = path
		}
	}
	words[0], err = exec.LookPath(words[0])
	return &Command{words: words, env: env}, err
}

// inherited lists the variables that a program gets unasked. It is a list of what is harmless,
// since a key can have any name.
var inherited = strings.Fields(`PATH HOME USER LOGNAME SHELL TERM TZ TMPDIR LANG LANGUAGE LC_ALL LC_CTYPE
	HTTP_PROXY HTTPS_PROXY NO_PROXY http_proxy https_proxy no_proxy SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS
	VIRTUAL_ENV CONDA_PREFIX PYTHONPATH PYTHONUTF8 NODE_PATH JAVA_HOME LD_LIBRARY_PATH
	SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA LOCALAPPDATA PROGRAMFILES`)

func (c *Command) command(ctx context.Context, dir string, stderr *tail) *exec.Cmd {
	cmd := process.Command(ctx, c.words[0], c.words[1:]...)
	cmd.Dir, cmd.Stderr, cmd.Env = dir, stderr, []string{} // a nil Env would inherit everything
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for name, value := range c.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	return cmd
}

func (c *Command) prepare(context.Context) (call, error) { return c.call, nil }

func (c *Command) given() []map[string]string { return []map[string]string{c.env, c.Variables} }

func (c *Command) call(ctx context.Context, args json.RawMessage) (output, error) {
	dir, err := os.MkdirTemp("", "skilleval-")
	if err != nil {
		return output{}, err
	}
	defer os.RemoveAll(dir)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	stdout, stderr := &capped{full: stop}, &tail{}
	cmd := c.command(ctx, dir, stderr)
	cmd.Stdin, cmd.Stdout = bytes.NewReader(append(slices.Clip(args), '\n')), stdout
	if err := cmd.Start(); err != nil {
		return output{}, models.Errorf(models.Fatal, "%v", err)
	}
	err = process.Wait(cmd)
	out := output{text: stdout.text.String()}
	if err != nil {
		err = failure(strings.TrimSuffix(fmt.Sprintf("%v: %s", err, strings.TrimSpace(out.text+"\n"+stderr.String())), ": "))
	}
	return out, err
}

// capped keeps just over MaxOutput bytes, and calls full once it has them.
type capped struct {
	text strings.Builder
	full func()
}

func (c *capped) Write(p []byte) (int, error) {
	c.text.Write(p[:min(len(p), MaxOutput+1-c.text.Len())])
	if c.text.Len() > MaxOutput {
		c.full()
	}
	return len(p), nil
}

// tail keeps the end of a program's standard error, which is where it says what went wrong.
type tail struct {
	mu   sync.Mutex
	text []byte
}

func (t *tail) Write(p []byte) (int, error) {
	const most = 2000
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-most):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(string(t.text))
}
