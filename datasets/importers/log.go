package importers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/tidwall/gjson"

	"skilleval/datasets"
	"skilleval/datasets/chat"
	"skilleval/datasets/source"
)

// Formats lists the values of Options.From.
var Formats = []string{"openai", "anthropic", "otlp", "tempo", "jaeger", "openinference", "langfuse", "claude-code", "codex"}

// Options says how logs are read.
type Options struct {
	From     string // one of Formats, or "" to tell by each record
	NoRedact bool
	// Keep, if set, chooses by Key the turns that are kept.
	Keep func(key uint64) bool
}

// Report says what some logs held.
type Report struct {
	ModelCalls int        `json:"model_calls"`
	Uncounted  int        `json:"calls_without_usage"`
	Usage      chat.Usage `json:"usage"`
	// Used counts the uses of each skill.
	Used    map[string]int `json:"skills"`
	Skipped []Skip         `json:"skipped"`
}

// Skip is one reason for passing something over.
type Skip struct {
	Why   string     `json:"why"`
	Count int        `json:"count"`
	First source.Pos `json:"first"`
}

// Reasons that several readers give.
const (
	unknownRecord   = "the record is in no known format"
	failedCall      = "the model call failed or was cut off"
	subagentSession = "a subagent's conversation, which no user wrote"
)

// reader turns one format's records into exchanges, and gives them to a Log.
type reader interface {
	recognizes(gjson.Result) bool
	read(gjson.Result, source.Pos)
	// flush hands over whatever waits for later records.
	flush()
}

// Log is the turns of some recorded traffic. They lie in a temporary file until Close.
type Log struct {
	Report Report

	options Options
	spool   *spool
	index   index
	tools   toolbox
	systems map[string]int
	named   named
}

// Read reads log files, and the logs in folders. A file in no known format is an error; a record
// that cannot be used is listed in the Report.
func Read(ctx context.Context, paths []string, o Options) (*Log, error) {
	if o.From != "" && !slices.Contains(Formats, o.From) {
		return nil, fmt.Errorf("unknown format %q%s", o.From, source.Choices(o.From, Formats))
	}
	spool, err := newSpool()
	if err != nil {
		return nil, err
	}
	l := &Log{options: o, spool: spool, systems: map[string]int{}, named: named{}, Report: Report{Used: map[string]int{}, Skipped: []Skip{}}}
	if err := cmp.Or(l.readAll(ctx, paths), spool.err); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Close removes the temporary file.
func (l *Log) Close() { l.spool.close() }

// SkillsUsed counts how often the logs used each skill.
func SkillsUsed(paths ...string) (map[string]int, error) {
	l, err := Read(context.Background(), paths, Options{NoRedact: true, Keep: func(uint64) bool { return false }})
	if err != nil {
		return nil, err
	}
	defer l.Close()
	return l.Report.Used, nil
}

// readers returns those that Options.From allows, the most particular first, and among them the
// ones that a file's end concerns.
func (l *Log) readers() (all, perFile []reader) {
	claude := &claudeReader{transcript: transcript{log: l}, after: map[string]*[]message{}, prompts: map[uint64]bool{}}
	codex := &codexReader{transcript: transcript{log: l}}
	api, otel := &apiReader{l, map[uint64]place{}}, &otelReader{log: l, traces: map[string]*trace{}}
	switch l.options.From {
	case "":
		all = []reader{langfuseReader{l}, codex, claude, otel, api}
	case "openai", "anthropic":
		all = []reader{api}
	case "langfuse":
		all = []reader{langfuseReader{l}}
	case "claude-code":
		all = []reader{claude}
	case "codex":
		all = []reader{codex}
	default:
		all = []reader{otel}
	}
	return all, []reader{claude, codex}
}

func (l *Log) readAll(ctx context.Context, paths []string) error {
	all, perFile := l.readers()
	var seen []os.FileInfo
	for _, root := range paths {
		files, err := logFiles(root)
		if err != nil {
			return err
		}
		for _, path := range files {
			if info, err := os.Stat(path); err == nil {
				if slices.ContainsFunc(seen, func(other os.FileInfo) bool { return os.SameFile(info, other) }) {
					continue
				}
				seen = append(seen, info)
			}
			err := l.readFile(ctx, path, all)
			if errors.Is(err, errNotALog) && path != root {
				l.skip("a file in the folder is not a log", source.Pos{File: path})
			} else if err != nil {
				return fmt.Errorf("%s: %w", path, err)
			}
			for _, r := range perFile {
				r.flush()
			}
		}
	}
	for _, r := range all {
		r.flush()
	}
	return nil
}

func logFiles(root string) (files []string, err error) {
	if info, err := os.Stat(root); err != nil || !info.IsDir() {
		return []string{root}, nil //nolint:nilerr // opening it will say what is wrong
	}
	err = filepath.WalkDir(root+string(filepath.Separator), func(path string, e fs.DirEntry, err error) error {
		if err == nil && !e.IsDir() && slices.Contains([]string{".json", ".jsonl", ".ndjson", ".csv"}, source.Ext(strings.TrimSuffix(path, ".gz"))) {
			files = append(files, path)
		}
		return err
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: the folder has no .json, .jsonl or .csv files", root)
	}
	return files, err
}

var errNotALog = errors.New("not a log")

func (l *Log) readFile(ctx context.Context, path string, readers []reader) error {
	f, err := os.Open(path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() && datasets.IsRunFile(path) {
		return fmt.Errorf("%w, but a run file", errNotALog)
	}
	known, unknown := 0, 0
	stream := records{at: source.Pos{File: path}}
	stream.skip = func(why string, at source.Pos) {
		unknown++
		l.skip(why, at)
	}
	stream.visit = func(r gjson.Result, at source.Pos) error {
		if i := slices.IndexFunc(readers, func(candidate reader) bool { return candidate.recognizes(r) }); i >= 0 {
			known++
			readers[i].read(r, at)
		} else if isNamedConversations(r) {
			for _, conversation := range r.Get("@values").Array() {
				if err := stream.visit(conversation, at); err != nil {
					return err
				}
			}
		} else {
			stream.skip(unknownRecord, at)
		}
		return cmp.Or(ctx.Err(), l.spool.err)
	}
	if err := stream.read(f); err != nil || known > 0 || unknown == 0 {
		return err
	}
	return fmt.Errorf("%w in the format %s", errNotALog, cmp.Or(l.options.From, "of "+strings.Join(Formats, ", ")+" or bfcl"))
}

// isNamedConversations reports whether each member of an object is a conversation.
func isNamedConversations(r gjson.Result) bool {
	members := r.Get("@values").Array()
	return len(members) > 0 && !slices.ContainsFunc(members, func(m gjson.Result) bool { return !first(m, "messages", "contents").IsArray() })
}

func (l *Log) skip(why string, at source.Pos) {
	i := slices.IndexFunc(l.Report.Skipped, func(s Skip) bool { return s.Why == why })
	if i < 0 {
		i, l.Report.Skipped = len(l.Report.Skipped), append(l.Report.Skipped, Skip{Why: why, First: at})
	}
	l.Report.Skipped[i].Count++
}

func hash(parts ...string) uint64 {
	d := xxhash.New()
	write(d, parts...)
	return d.Sum64()
}

func write(d *xxhash.Digest, parts ...string) {
	for _, part := range parts {
		_, _ = d.WriteString(part) // a hash cannot fail
		_, _ = d.WriteString("\x00")
	}
}
