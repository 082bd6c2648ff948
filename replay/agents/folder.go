package agents

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"gopkg.in/yaml.v3"

	"skilleval/datasets/hosts"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/replay"
)

// folderChars are those that every file system takes, and that no shell needs quoted.
const folderChars = `\pL\pN\pM_.-`

var notInFolder = regexp.MustCompile(`[^` + folderChars + `]+`)

// folderFor returns a skill's folder. Its name may come from anyone's run file, so one that could
// not be a plain folder, or that is taken, gives way to one made from it.
func folderFor(s *skills.Skill, taken map[string]bool) string {
	name := hosts.Folder(s)
	plain := strings.Trim(notInFolder.ReplaceAllString(name, "-"), ".-")
	if plain != name || len(name) > 200 || !filepath.IsLocal(name) || taken[strings.ToLower(name)] {
		name = strings.TrimPrefix(strings.ToValidUTF8(plain[:min(len(plain), 64)], "")+"-"+source.Digest(s.Name)[:8], "-")
	}
	taken[strings.ToLower(name)] = true // some file systems ignore case
	return name
}

// frontmatter holds what routing depends on. Keys that grant tools or run hooks are never written.
type frontmatter struct {
	Name        string `yaml:"name"`
	Description string `yaml:"description"`
	WhenToUse   string `yaml:"when_to_use,omitempty"`
	Manual      bool   `yaml:"disable-model-invocation,omitempty"`
}

// writeSkills writes the task's library below dir, from the skills' values alone. With mocks set,
// a skill's mocked result follows its instructions, as it does in catalog mode.
func (t *trial) writeSkills(ctx context.Context, dir string, mocks bool) error {
	t.folders, t.failures = map[string]*skills.Skill{}, map[string]string{}
	taken, world := map[string]bool{}, replay.NewWorld(t.task, nil)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for _, s := range t.task.Library.Enabled() {
		folder, body := folderFor(s, taken), s.Body
		t.folders[folder] = s
		front, err := marshalFront(frontmatter{s.Name, s.Description, s.WhenToUse, s.Manual})
		if _, mocked := t.task.Results[s.Name]; mocks && mocked && err == nil {
			call := t.activation(s)
			body, err = world.Answer(ctx, &call, nil)
			t.failures[s.Name] = call.Error
		}
		err = errors.Join(err, write(filepath.Join(dir, folder, "SKILL.md"), "---\n"+front+"---\n\n"+body+"\n"))
		if s.CodexManual {
			err = errors.Join(err, write(filepath.Join(dir, folder, "agents", "openai.yaml"), "policy:\n  allow_implicit_invocation: false\n"))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// marshalFront writes each value on one line with no "---" in it, which a host would take for
// the end of the frontmatter.
func marshalFront(front frontmatter) (string, error) {
	var n yaml.Node
	if err := n.Encode(front); err != nil {
		return "", err
	}
	for _, value := range n.Content {
		if strings.Contains(value.Value, "\n") || strings.Contains(value.Value, "---") {
			value.Style = yaml.DoubleQuotedStyle
		}
	}
	text, err := yaml.Marshal(&n)
	return strings.ReplaceAll(string(text), "---", `\x2d\x2d\x2d`), err
}

func write(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o600)
}

// inherited matches the variables that any program needs in order to start and to reach a server.
var inherited = regexp.MustCompile(`(?i)^(PATH|PATHEXT|SHELL|USER|LANG|LC_\w+|TZ|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC|PROGRAMFILES|` +
	`(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)=`)

// hostEnv is a host's environment. Its model can read it, so it holds no other program's secrets,
// and its home is the trial's, so that the user's own skills and settings stay out.
func (t *trial) hostEnv(own *regexp.Regexp, more ...string) []string {
	var env []string
	for _, entry := range os.Environ() {
		if inherited.MatchString(entry) || own.MatchString(entry) {
			env = append(env, entry)
		}
	}
	return append(append(env, "HOME="+t.home, "USERPROFILE="+t.home), more...)
}
