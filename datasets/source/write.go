package source

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// WriteAtomic gives path what fill writes, or leaves it as it was. It keeps the file's mode and
// follows a link.
func WriteAtomic(path string, fill func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	temp, err := tempBeside(path)
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	w := bufio.NewWriter(temp)
	if err := cmp.Or(fill(w), w.Flush(), temp.Chmod(mode), temp.Sync(), temp.Close()); err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return os.Rename(temp.Name(), path)
}

// CheckWritable finds out whether WriteAtomic could write path.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		return fmt.Errorf("cannot write %s, which is a folder", path)
	}
	temp, err := tempBeside(path)
	if err != nil {
		return err
	}
	return cmp.Or(temp.Close(), os.Remove(temp.Name()))
}

func tempBeside(path string) (temp *os.File, err error) {
	if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
		temp, err = os.CreateTemp(filepath.Dir(path), ".skilleval-*")
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	return temp, nil
}
