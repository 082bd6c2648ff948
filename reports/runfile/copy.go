package runfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"

	"skilleval/datasets/source"
)

// Copy appends every trial of another run, and so counts what they cost.
func (w *Writer) Copy(from *Run) error {
	return w.buffered(func() error {
		return from.Records(w.Add)
	})
}

// Records calls visit for each trial in the order written, replaced unscored ones included.
func (r *Run) Records(visit func(*Record) error) error {
	lines := bufio.NewScanner(io.NewSectionReader(r.data, 0, r.size))
	lines.Buffer(make([]byte, 64<<10), maxLine)
	for lines.Scan() {
		if !bytes.Contains(lines.Bytes()[:min(len(lines.Bytes()), 16)], []byte(`"trial"`)) {
			continue
		}
		var l line
		if err := json.Unmarshal(lines.Bytes(), &l); err != nil {
			return err
		}
		if l.Trial == nil {
			continue
		}
		if err := visit(l.Trial); err != nil {
			return err
		}
	}
	return lines.Err()
}

// Save puts a copy of the run at path in one step, replacing any file there.
func (r *Run) Save(path string) error {
	return source.WriteAtomic(path, func(w io.Writer) error {
		_, err := io.Copy(w, io.NewSectionReader(r.data, 0, r.size))
		return err
	})
}
