package harness

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skilleval/internal/process"
	"skilleval/replay/execute"
	"skilleval/replay/models"
)

// Connection is a program or an address. In URL, Env and Headers, $NAME is read from the environment.
type Connection struct {
	// Command is a program and its arguments. A single text is split at spaces, with quotes obeyed.
	Command []string          `json:"command"`
	Env     map[string]string `json:"env"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers"`
}

func (c Connection) server(name, dir string) (server *execute.Server, err error) {
	server = &execute.Server{Name: name, Dir: dir}
	switch {
	case c.Command != nil:
		server.Command, err = c.command(dir)
	case c.URL != "":
		server.HTTP, err = c.http()
	default:
		err = errors.New("give command or url")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", server, err)
	}
	return server, nil
}

func (c Connection) command(dir string) (*execute.Command, error) {
	if c.URL != "" || c.Headers != nil {
		return nil, errors.New("a command takes env, not url or headers")
	}
	env, err := expandAll(c.Env)
	if err != nil {
		return nil, err
	}
	words, err := process.Words(c.Command, func(word string) bool { return isFile(word, dir) })
	if err != nil {
		return nil, err
	}
	command, err := execute.NewCommand(words, dir, env)
	if err != nil {
		return nil, err
	}
	command.Variables = c.variables()
	return command, nil
}

// variables returns those that the connection reads. A variable's name can mark a credential
// where the place that it fills does not, as in DSN: db://app:$DB_PASSWORD@host.
func (c Connection) variables() map[string]string {
	read := map[string]string{}
	for _, text := range slices.Concat([]string{c.URL}, slices.Collect(maps.Values(c.Env)), slices.Collect(maps.Values(c.Headers))) {
		for _, ref := range reference.FindAllString(text, -1) {
			name := strings.Trim(ref, "${}")
			read[name] = strings.TrimSpace(os.Getenv(name))
		}
	}
	return read
}

func isFile(path, dir string) bool {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	_, err := os.Stat(path)
	return err == nil
}

func (c Connection) http() (*execute.HTTP, error) {
	address, addressErr := expand(c.URL)
	headers, headersErr := expandHeaders(c.Headers)
	if err := cmp.Or(addressErr, headersErr); err != nil {
		return nil, err
	} else if models.Host(address) == "" {
		return nil, errors.New("the url must look like http://localhost:8000/path")
	} else if c.Env != nil {
		return nil, errors.New("a url takes headers, not env")
	}
	return &execute.HTTP{URL: address, Headers: headers, Variables: c.variables()}, nil
}
