package record

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// lineStart is how every line of a log begins.
const lineStart = `{"time":`

// OpenLog opens a log for appending. A new one can be read only by its owner, as it holds what
// users wrote. A file that holds anything else is refused.
func OpenLog(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if info, err := f.Stat(); err == nil && info.Size() > 0 {
		start, last := make([]byte, len(lineStart)), make([]byte, 1)
		if n, _ := f.ReadAt(start, 0); !strings.HasPrefix(lineStart, string(start[:n])) {
			f.Close()
			return nil, fmt.Errorf("%s exists and is not a recording; choose another file", path)
		}
		if _, err := f.ReadAt(last, info.Size()-1); err == nil && last[0] != '\n' {
			_, _ = f.WriteString("\n") // ends a torn line; a disk that is still full must not stop the proxy
		}
	}
	return f, nil
}
