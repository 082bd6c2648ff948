package importers

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"skilleval/datasets/source"
)

// place is where a value lies in the spool, in blocks, which keeps the index small.
type place uint32

const block = 16

// spool keeps values in a temporary file. Like a bufio.Writer, it remembers its first error.
type spool struct {
	file *os.File
	w    *bufio.Writer
	size int64
	err  error
}

func newSpool() (*spool, error) {
	f, err := os.CreateTemp("", "skilleval-import-*")
	if err != nil {
		return nil, err
	}
	os.Remove(f.Name()) // where the system allows it, not even a kill leaves traffic behind
	return &spool{file: f, w: bufio.NewWriterSize(f, 1<<20)}, nil
}

func (s *spool) put(value any) place {
	at, data := s.size/block, source.Encode(value)
	data = append(data, make([]byte, block-len(data)%block)...)
	_, err := s.w.Write(data)
	if s.size += int64(len(data)); at > math.MaxUint32 {
		err = errors.New("it would pass 64 GB; import fewer logs at once")
	}
	s.fail(err)
	return place(at)
}

func (s *spool) get(at place, value any) {
	s.fail(s.w.Flush())
	s.fail(json.NewDecoder(io.NewSectionReader(s.file, int64(at)*block, s.size)).Decode(value))
}

func (s *spool) fail(err error) {
	if err != nil {
		s.err = cmp.Or(s.err, fmt.Errorf("cannot use a temporary file (TMPDIR says where it goes): %w", err))
	}
}

func (s *spool) close() {
	s.file.Close()
	os.Remove(s.file.Name())
}
