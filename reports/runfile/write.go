package runfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"skilleval/datasets"
	"skilleval/datasets/skills"
)

// Writer appends to a run. Add may be called from many goroutines, but Run must not be read
// meanwhile.
type Writer struct {
	Run *Run

	mu   sync.Mutex
	out  io.Writer
	file *os.File // nil for a run in memory
	lock *flock.Flock
	err  error // the first failed write; anything after it would follow a torn line
}

// memory is the file of a run that has no path.
type memory struct{ bytes.Buffer }

func (m *memory) ReadAt(p []byte, offset int64) (int, error) {
	return bytes.NewReader(m.Bytes()).ReadAt(p, offset)
}

// Create starts a run in a file that must not exist yet, or in memory if path is "".
func Create(path string, h Header, library *skills.Library, cases []*datasets.Case) (*Writer, error) {
	if path == "" {
		m := &memory{}
		w := &Writer{out: m}
		return w, w.start(m, path, h, library, cases)
	}
	w, err := openLocked(path, os.O_EXCL)
	if errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("%s exists, and a run file is never overwritten; give another --out, or --resume to go on with it", path)
	} else if err != nil {
		return nil, err
	}
	if err := w.start(w.file, path, h, library, cases); err != nil {
		return nil, errors.Join(err, w.Abandon(), os.Remove(path))
	}
	return w, nil
}

// Resume reopens the run at path and mends a torn last line. If there is no run there yet, it
// starts one. check sees an existing run before anything is changed, and may refuse it.
func Resume(path string, h Header, library *skills.Library, cases []*datasets.Case, check func(*Run) error) (*Writer, error) {
	w, err := openLocked(path, 0)
	if err != nil {
		return nil, err
	}
	if err := w.resume(path, h, library, cases, check); err != nil {
		return nil, errors.Join(err, w.Abandon())
	}
	return w, nil
}

func (w *Writer) resume(path string, h Header, library *skills.Library, cases []*datasets.Case, check func(*Run) error) error {
	size, err := w.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	cut := func(size int64) error {
		_, err := w.file.Seek(size, io.SeekStart)
		return errors.Join(err, w.file.Truncate(size))
	}
	if w.Run, err = read(w.file, size, path); errors.Is(err, errNoStart) {
		return errors.Join(cut(0), w.start(w.file, path, h, library, cases))
	} else if err != nil {
		return err
	}
	if err := check(w.Run); err != nil {
		return err
	}
	last := make([]byte, 1)
	if _, err = w.file.ReadAt(last, w.Run.size-1); err == nil {
		err = cut(w.Run.size)
	}
	if err == nil && last[0] != '\n' {
		_, err = w.file.WriteString("\n")
		w.Run.size++
	}
	return err
}

func openLocked(path string, flags int) (*Writer, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, fmt.Errorf("cannot write the run file: %v", err) //nolint:errorlint // ErrExist here must not read as "the run exists"
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|flags, 0o644)
	if err != nil {
		return nil, fmt.Errorf("cannot write the run file: %w", err)
	}
	w := &Writer{out: f, file: f, lock: flock.New(path)}
	if runtime.GOOS == "windows" { // where a lock on the file would block our own handle
		w.lock = flock.New(path + ".lock")
	}
	if locked, err := w.lock.TryLock(); err == nil && !locked {
		return nil, errors.Join(fmt.Errorf("another skilleval is writing %s; give each run its own --out", path), f.Close())
	}
	return w, nil
}

func (w *Writer) start(data io.ReaderAt, path string, h Header, library *skills.Library, cases []*datasets.Case) error {
	h.Version, h.CaseCount = Version, len(cases)
	w.Run = newRun(h, path)
	w.Run.data = data
	return w.buffered(func() error {
		text, err := encode(h)
		if err != nil {
			return err
		}
		w.Run.size = int64(len(text))
		if _, err = w.out.Write(text); err == nil && library != nil {
			err = w.append(&line{Library: &libraryLine{Skills: library}})
		}
		for i := 0; i < len(cases) && err == nil; i++ {
			err = w.appendCase(cases[i])
		}
		return err
	})
}

// buffered batches the writes of fill, which must be the only writer.
func (w *Writer) buffered(fill func() error) error {
	direct := w.out
	buffer := bufio.NewWriterSize(direct, 64<<10)
	w.out = buffer
	defer func() { w.out = direct }()
	if err := fill(); err != nil {
		return err
	}
	if err := buffer.Flush(); err != nil {
		w.err = fmt.Errorf("cannot write the run file: %w", err)
	}
	return w.err
}

func (w *Writer) appendCase(c *datasets.Case) error {
	l := caseLine{Case: *c, Digest: c.Digest(), Library: c.Skills.Digest(), File: c.Pos.File, Line: c.Pos.Line}
	l.Skills = nil
	if _, written := w.Run.owned[l.Library]; l.Library != "" && !written {
		if err := w.append(&line{Library: &libraryLine{l.Library, c.Skills}}); err != nil {
			return err
		}
	}
	return w.append(&line{Case: &l})
}

func encode[T Header | *line](value T) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	err := enc.Encode(value)
	return buf.Bytes(), err
}

func (w *Writer) append(l *line) error {
	text, err := encode(l)
	if err != nil {
		return err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err != nil {
		return w.err
	}
	if _, err := w.out.Write(text); err != nil {
		w.err = fmt.Errorf("cannot write the run file: %w", err)
		return w.err
	}
	return w.Run.apply(l, len(text))
}

// Add appends a trial. It reaches the operating system at once, so that a kill cannot lose it.
func (w *Writer) Add(record *Record) error { return w.append(&line{Trial: record}) }

// Close writes the end marker; stopped says why the run was cut short, if it was.
func (w *Writer) Close(stopped string) error {
	err := w.append(&line{End: &End{Finished: time.Now().UTC().Truncate(time.Second), Stopped: stopped}})
	return errors.Join(err, w.Abandon())
}

// AddBlameSpent notes in a closed run file what blame has spent from its budget.
func AddBlameSpent(path string, usd float64) error {
	w, err := openLocked(path, 0)
	if err != nil {
		return err
	}
	size, err := w.file.Seek(0, io.SeekEnd)
	if err == nil {
		w.Run, err = read(w.file, size, path)
	}
	if err == nil && w.Run.End != nil {
		err = w.append(&line{End: &End{w.Run.End.Finished, w.Run.End.Stopped, usd}})
	}
	return errors.Join(err, w.Abandon())
}

// Abandon lets go of the file without an end marker. The Run stays readable.
func (w *Writer) Abandon() error {
	if w.file == nil {
		return nil
	}
	f := w.file
	w.file = nil
	_, err := f.Seek(0, io.SeekStart)
	if w.Run == nil || err != nil {
		return errors.Join(err, f.Close(), w.lock.Unlock())
	}
	w.Run.data, _, err = detach(f)
	return errors.Join(err, w.lock.Unlock())
}
