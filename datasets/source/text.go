package source

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on input. They sit well above real use; docs/limits.md lists them.
const (
	MaxFileSize = 256 << 20
	MaxLine     = 32 << 20
	MaxDepth    = 200
	// MaxAliased bounds the size that YAML aliases may expand to, in nodes plus bytes/16.
	MaxAliased = 4_000_000
)

// ReadText returns a file's text with LF line ends. A byte order mark selects UTF-16.
func ReadText(path string) (string, error) {
	fail := func(err error) (string, error) {
		if pe, ok := errors.AsType[*fs.PathError](err); ok {
			err = pe.Err
		}
		return "", Problem{Pos{File: path}, err.Error()}
	}
	f, err := os.Open(path)
	if err != nil {
		return fail(err)
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return fail(err)
	}
	var b strings.Builder
	if info.Size() <= MaxFileSize {
		b.Grow(int(info.Size()))
		decoded := transform.NewReader(io.LimitReader(f, MaxFileSize+1), unicode.BOMOverride(transform.Nop))
		if _, err := io.CopyBuffer(&b, decoded, make([]byte, 4096)); err != nil {
			return fail(err)
		}
	}
	if info.Size() > MaxFileSize || b.Len() > MaxFileSize {
		return fail(fmt.Errorf("larger than the limit of %d MB; split it into several files", MaxFileSize>>20))
	}
	text := strings.ReplaceAll(strings.ReplaceAll(b.String(), "\r\n", "\n"), "\r", "\n")
	n := 0
	for line := range strings.Lines(text) {
		n++
		if len(line) > MaxLine {
			return "", Problem{Pos{path, n}, fmt.Sprintf("the line is longer than the limit of %d MB", MaxLine>>20)}
		}
		if !utf8.ValidString(line) || strings.IndexByte(line, 0) >= 0 {
			return "", Problem{Pos{path, n}, `the text is not UTF-8; save the file as UTF-8 (in Excel, "CSV UTF-8")`}
		}
	}
	return text, nil
}

// AsProblem returns err as a Problem, placing it in file if it has no place yet.
func AsProblem(file string, err error) Problem {
	p, ok := errors.AsType[Problem](err)
	if !ok {
		p.Message = err.Error()
	}
	if p.File == "" {
		p.File = file
	}
	return p
}

// Digest returns a short, stable fingerprint of the parts.
func Digest(parts ...string) string {
	var buf []byte
	for _, p := range parts {
		buf = append(append(buf, p...), 0)
	}
	sum := sha256.Sum256(buf)
	return hex.EncodeToString(sum[:8])
}
