package importers

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"skilleval/datasets/source"
)

// wrappers are the keys under which exports keep lists of records.
var wrappers = []string{
	"resourceSpans", "scopeSpans", "batches", "instrumentationLibrarySpans", "spans",
	"resourceLogs", "scopeLogs", "logRecords", "data", "observations", "requests",
}

// lookahead is how much of a file is seen to tell JSON Lines from one large value.
const lookahead = 4 << 20

// records streams the JSON objects of one file.
type records struct {
	at    source.Pos
	visit func(gjson.Result, source.Pos) error
	skip  func(why string, at source.Pos)
	err   error // visit's
	// pending is how many bytes were read since the last record ended.
	pending int
}

// maxRecord bounds a CSV row, or a record of a JSON document, either of which is held whole.
const maxRecord = 2 * source.MaxLine

var errLargeRecord = fmt.Errorf("a record is larger than %d MB", maxRecord>>20)

// bounded is a reader that fails once too much is pending.
type bounded struct {
	in      io.Reader
	pending *int
}

func (b bounded) Read(p []byte) (int, error) {
	if *b.pending > maxRecord {
		return 0, errLargeRecord
	}
	n, err := b.in.Read(p[:min(len(p), lookahead)])
	*b.pending += n
	return n, err
}

func (r *records) read(file io.Reader) error {
	raw := bufio.NewReader(file)
	var plain io.Reader = raw
	switch magic, _ := raw.Peek(4); {
	case string(magic) == "PAR1":
		return errors.New("Parquet is not read; export as JSONL, JSON or CSV") //nolint:staticcheck // a name
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		unzipped, err := gzip.NewReader(raw)
		if err != nil {
			return err
		}
		plain = unzipped
	}
	in := bufio.NewReaderSize(transform.NewReader(plain, unicode.BOMOverride(transform.Nop)), lookahead)
	if source.Ext(strings.TrimSuffix(r.at.File, ".gz")) == ".csv" {
		return r.rows(bounded{in, &r.pending})
	}
	if start, _ := in.Peek(lookahead); isLines(start) {
		return r.lines(in)
	}
	dec := newDecoder(bounded{in, &r.pending})
	for {
		err := r.value(dec)
		if r.err != nil || errors.Is(err, io.EOF) {
			return r.err
		} else if errors.Is(err, errLargeRecord) {
			return errLargeRecord
		} else if err != nil {
			return fmt.Errorf("invalid JSON: %s", strings.TrimPrefix(err.Error(), "jsontext: "))
		}
	}
}

// isLines looks past the first line, which a rotated log may have cut. A value that is spread
// over lines starts with a bracket and goes on to be valid.
func isLines(start []byte) bool {
	first, rest, _ := bytes.Cut(bytes.TrimSpace(start), []byte("\n"))
	if json.Valid(first) {
		return true
	}
	if err := newDecoder(bytes.NewReader(start)).SkipValue(); bytes.IndexAny(first, "[{") == 0 && (err == nil || errors.Is(err, io.ErrUnexpectedEOF)) {
		return false
	}
	for line := range bytes.Lines(rest) {
		if line[0] == '{' && json.Valid(line) {
			return !bytes.Equal(bytes.TrimSpace(first), []byte("["))
		}
	}
	return false
}

func newDecoder(in io.Reader) *jsontext.Decoder {
	return jsontext.NewDecoder(in, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func (r *records) lines(in *bufio.Reader) error {
	for r.err == nil {
		r.at.Line++
		var line []byte
		err := bufio.ErrBufferFull
		for errors.Is(err, bufio.ErrBufferFull) {
			var part []byte
			if part, err = in.ReadSlice('\n'); len(line) <= source.MaxLine {
				line = append(line, part...)
			}
		}
		switch {
		case len(line) > source.MaxLine:
			r.skip(fmt.Sprintf("the line is longer than %d MB", source.MaxLine>>20), r.at)
		case len(bytes.TrimSpace(line)) == 0:
		case !json.Valid(line) || r.value(newDecoder(bytes.NewBuffer(line))) != nil:
			r.skip("the line is not valid JSON", r.at)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return r.err
}

// value reads one value, going into lists and wrappers so that only a record is ever held whole.
func (r *records) value(dec *jsontext.Decoder) error {
	r.pending = 0
	kind := dec.PeekKind()
	if kind != '[' && kind != '{' {
		err := dec.SkipValue()
		if err == nil {
			r.skip(unknownRecord, r.at)
		}
		return err
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	record, wrapper := []byte{'{'}, kind == '['
	for next := dec.PeekKind(); next != ']' && next != '}'; next = dec.PeekKind() {
		if kind == '{' {
			name, err := dec.ReadValue()
			if err != nil {
				return err
			}
			key := string(name[1 : len(name)-1])
			if !slices.Contains(wrappers, key) || dec.PeekKind() != '[' {
				member, err := dec.ReadValue()
				if err != nil {
					return err
				}
				record = fmt.Appendf(record, `"%s":%s,`, key, []byte(member))
				continue
			}
		}
		wrapper = true
		if err := r.value(dec); err != nil || r.err != nil {
			return err
		}
	}
	if _, err := dec.ReadToken(); err != nil || wrapper {
		return err
	}
	object := gjson.Parse(string(bytes.TrimSuffix(record, []byte(","))) + "}")
	// The query APIs of Tempo and Jaeger put OTLP one level down.
	if inner := first(object, "trace.resourceSpans", "result.resourceSpans"); inner.IsArray() {
		return r.value(newDecoder(strings.NewReader(inner.Raw)))
	}
	r.err = r.visit(object, r.at)
	return nil
}

// rows makes a record of each row of a CSV file.
func (r *records) rows(in io.Reader) error {
	table := csv.NewReader(in)
	header, err := table.Read()
	if len(header) == 1 && strings.ContainsAny(header[0], ";\t") {
		return fmt.Errorf("%w, or not separated by commas; import the export as it was downloaded", errNotALog)
	}
	for err == nil {
		var row []string
		r.pending = 0
		if row, err = table.Read(); err == nil {
			record := map[string]string{}
			for i, name := range header {
				record[name] = row[i]
			}
			r.at.Line, _ = table.FieldPos(0)
			err = r.visit(gjson.ParseBytes(source.Encode(record)), r.at)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// first returns the value at the first of the paths that has one other than null.
func first(r gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if value := r.Get(path); value.Type != gjson.Null {
			return value
		}
	}
	return gjson.Result{}
}

// embedded returns the object or list that a string holds as JSON text, or else the value itself.
func embedded(r gjson.Result) gjson.Result {
	if text := strings.TrimSpace(r.Str); strings.IndexAny(text, "[{") == 0 && json.Valid([]byte(text)) {
		return gjson.Parse(text)
	}
	return r
}
