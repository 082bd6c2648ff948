package skills

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"skilleval/datasets/source"
)

// GitRef splits "git:REF" or "git:REF:PATH"; ok is false for an ordinary path.
func GitRef(spec string) (ref, path string, ok bool) {
	if spec, ok = strings.CutPrefix(spec, "git:"); ok {
		ref, path, _ = strings.Cut(spec, ":")
	}
	return ref, path, ok
}

// LoadGit reads the library at dir, a path in the work tree, as it was at a commit. It touches
// neither the work tree nor the index.
func LoadGit(ctx context.Context, ref, dir string) (*Library, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	anchor := filepath.Dir(absolute) // the nearest folder that still exists tells git the repository
	if _, err := os.Stat(filepath.Join(absolute, ".git")); err == nil {
		anchor = absolute
	}
	for _, err := os.Stat(anchor); err != nil && anchor != filepath.Dir(anchor); _, err = os.Stat(anchor) {
		anchor = filepath.Dir(anchor)
	}
	out, err := exec.CommandContext(ctx, "git", "-C", anchor, "rev-parse", "--show-prefix", "--verify", "--end-of-options", ref+"^{tree}").Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("git:%s: git has no such commit here (%s); in a shallow clone, fetch it first", ref, bytes.TrimSpace(exit.Stderr))
	} else if err != nil {
		return nil, fmt.Errorf("git:%s: %w", ref, err)
	}
	prefix, tree, _ := strings.Cut(strings.TrimSuffix(string(out), "\n"), "\n")
	below, _ := filepath.Rel(anchor, absolute)

	temp, err := os.MkdirTemp("", "skilleval-git-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(temp)
	copied := filepath.Join(temp, filepath.Base(absolute))
	if err := export(ctx, anchor, tree, path.Join(prefix, filepath.ToSlash(below)), copied); err != nil {
		return nil, fmt.Errorf("git:%s: %w", ref, err)
	}
	library, err := Load(copied)
	rename := strings.NewReplacer(copied, filepath.Clean(dir)).Replace
	for _, s := range library.Skills {
		s.File = rename(s.File)
	}
	for i := range library.Notes {
		library.Notes[i] = rename(library.Notes[i])
	}
	problems, _ := errors.AsType[source.Problems](err)
	for i, p := range problems {
		problems[i].File, problems[i].Message = ref+":"+rename(p.File), rename(p.Message)
	}
	return library, problems.Err()
}

// exporter copies files out of a git tree, following the links that stay inside it.
type exporter struct {
	tree string
	in   io.Writer
	out  *bufio.Reader
	seen map[string]bool // folders being copied, to stop at a link to a parent
}

func export(ctx context.Context, repo, tree, from, to string) error {
	cmd := exec.CommandContext(ctx, "git", "-C", repo, "cat-file", "--batch", "--follow-symlinks")
	in, err := cmd.StdinPipe()
	if err != nil {
		return err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	e := exporter{tree, in, bufio.NewReader(out), map[string]bool{}}
	if from == "." {
		from = ""
	}
	err = e.copy(from, to)
	return errors.Join(err, in.Close(), cmd.Wait())
}

func (e *exporter) copy(from, to string) error {
	if _, err := fmt.Fprintf(e.in, "%s:%s\n", e.tree, from); err != nil {
		return err
	}
	header, err := e.out.ReadString('\n')
	if err != nil {
		return err
	}
	fields := strings.Fields(header)
	var size int
	if _, err := fmt.Sscan(fields[len(fields)-1], &size); err != nil {
		return fmt.Errorf("%s is not in that commit; name the folder as git:REF:PATH", from)
	}
	data := make([]byte, size+1)
	if _, err := io.ReadFull(e.out, data); err != nil {
		return err
	}
	switch id := fields[0]; {
	case len(fields) < 3 && id == "symlink":
		return fmt.Errorf("%s links outside the repository, so git does not have its content", from)
	case len(fields) < 3: // a broken link, which Load reports
		return os.Symlink(to+".missing", to)
	case fields[1] == "blob":
		return os.WriteFile(to, data[:size], 0o600)
	case e.seen[id]:
		return nil
	}
	e.seen[fields[0]] = true
	defer delete(e.seen, fields[0])
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	// Each entry is "mode name\0" and a binary id.
	for rest := data[:size]; len(rest) > 0; {
		entry, after, _ := bytes.Cut(rest, []byte{0})
		rest = after[len(fields[0])/2:]
		mode, name, _ := strings.Cut(string(entry), " ")
		if mode == "160000" && name == "skilleval" { // our own source, which Load passes over too
			continue
		} else if mode == "160000" {
			return fmt.Errorf("%s is a submodule, whose content that commit does not hold", path.Join(from, name))
		}
		wanted := !strings.HasPrefix(mode, "100") || source.Ext(name) == ".md" || slices.Contains(dataExtensions, source.Ext(name))
		if wanted && filepath.IsLocal(name) && !strings.Contains(name, "\n") && !slices.Contains(skippedFolders, name) {
			if err := e.copy(path.Join(from, name), filepath.Join(to, name)); err != nil {
				return err
			}
		}
	}
	return nil
}
