package runfile

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"skilleval/datasets"
	"skilleval/datasets/source"
)

const (
	// maxLine leaves room for a library of thousands of skills with their bodies.
	maxLine = 256 << 20
	// MaxRepeats bounds the trials of one case.
	MaxRepeats = 1000
	// A file up to this size is read into memory, so that no handle stays open.
	smallFile  = 8 << 20
	trialStart = `{"trial":`
)

// errNoStart marks a file that was cut off before its first trial could be written.
var errNoStart = errors.New("the run was stopped before its cases were written")

// Open reads a run file. A last line that was torn by a crash is ignored.
func Open(path string) (*Run, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, size, err := detach(f)
	if err != nil {
		return nil, err
	}
	return read(data, size, path)
}

// detach returns the file's content. A large file stays open until it is no longer referenced.
func detach(f *os.File) (io.ReaderAt, int64, error) {
	info, err := f.Stat()
	if err == nil && info.Size() > smallFile {
		return f, info.Size(), nil
	}
	defer f.Close()
	content := bytes.NewBuffer(make([]byte, 0, bytes.MinRead))
	if err == nil {
		content.Grow(int(info.Size()) + bytes.MinRead)
		_, err = content.ReadFrom(io.LimitReader(f, maxLine))
	}
	return bytes.NewReader(content.Bytes()), int64(content.Len()), err
}

// Parse reads a run from the content of its file.
func Parse(name string, content []byte) (*Run, error) {
	return read(bytes.NewReader(content), int64(len(content)), name)
}

func read(data io.ReaderAt, size int64, path string) (*Run, error) {
	fail := func(number int, err error) (*Run, error) {
		return nil, fmt.Errorf("%s: %w", source.Pos{File: path, Line: number}, err)
	}
	lines := bufio.NewScanner(io.NewSectionReader(data, 0, size))
	lines.Buffer(make([]byte, 64<<10), maxLine)
	lines.Split(scanWithEnding)
	var r *Run
	var spare scratch
	for number := 1; lines.Scan(); number++ {
		text := lines.Bytes()
		torn := text[len(text)-1] != '\n' && !json.Valid(text)
		switch {
		case r == nil:
			h, err := readHeader(text, torn)
			if err != nil {
				return fail(0, err)
			}
			r = newRun(h, path)
			r.data, r.size = data, int64(len(text))
		case torn:
		case len(bytes.TrimSpace(text)) == 0:
			r.size += int64(len(text))
		default:
			l := spare.line(text)
			if err := json.Unmarshal(text, &l); err != nil {
				return fail(number, fmt.Errorf("the run file is damaged: %w", err))
			}
			if err := r.apply(&l, len(text)); err != nil {
				return fail(number, err)
			}
		}
	}
	switch {
	case lines.Err() != nil:
		return fail(0, lines.Err())
	case r == nil || len(r.Entries) < r.CaseCount && r.End == nil && !r.hasTrials():
		return fail(0, errNoStart)
	case len(r.Entries) != r.CaseCount:
		return fail(0, fmt.Errorf("the run file is damaged: it should hold %d cases, not %d", r.CaseCount, len(r.Entries)))
	}
	return r, nil
}

// scratch is decoded into again for each line, which halves the garbage of reading a run.
type scratch struct {
	record Record
	c      caseLine
}

func (s *scratch) line(text []byte) line {
	switch {
	case bytes.HasPrefix(text, []byte(trialStart)):
		clear(s.record.Scores)
		s.record = Record{Scores: s.record.Scores}
		return line{Trial: &s.record}
	case bytes.HasPrefix(text, []byte(`{"case":`)):
		s.c = caseLine{}
		return line{Case: &s.c}
	}
	return line{}
}

func (r *Run) hasTrials() bool {
	for _, e := range r.Entries {
		if len(e.Trials) > 0 {
			return true
		}
	}
	return false
}

// scanWithEnding splits lines but keeps their ends, so that offsets stay true under CRLF too.
func scanWithEnding(data []byte, atEOF bool) (int, []byte, error) {
	if i := bytes.IndexByte(data, '\n'); i >= 0 {
		return i + 1, data[:i+1], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

func readHeader(text []byte, torn bool) (Header, error) {
	var h Header
	text = bytes.TrimPrefix(text, []byte("\xef\xbb\xbf"))
	start := []byte(datasets.RunFileStart)
	if torn && (bytes.HasPrefix(text, start) || bytes.HasPrefix(start, text)) {
		return h, errNoStart
	}
	// The version is read alone first, as a later format's header may not fit ours.
	var probe struct {
		Version int `json:"skilleval"`
	}
	if json.Unmarshal(text, &probe) != nil || probe.Version < 1 {
		return h, errors.New("not a run file; `skilleval run --out FILE` writes one")
	}
	if probe.Version > Version {
		return h, fmt.Errorf("the run file has format version %d, and this skilleval reads up to %d; upgrade skilleval", probe.Version, Version)
	}
	if err := json.Unmarshal(text, &h); err != nil {
		return h, fmt.Errorf("the run file is damaged: %w", err)
	}
	if h.Repeats < 1 || h.Repeats > MaxRepeats || h.CaseCount < 1 {
		return h, errors.New("the run file is damaged: its header has no cases, or an impossible number of repeats")
	}
	return h, nil
}
