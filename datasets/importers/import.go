package importers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
)

// Job says which logs become which files.
type Job struct {
	Logs []string
	Options
	Out string // the case file, which is added to if it exists
	// Sample, if not 0, is how many cases are taken, evenly across skills.
	Sample int
	// SkillsOut and SystemOut, if set, get the tool definitions and the system prompt.
	SkillsOut, SystemOut string
}

// Result says what an import did.
type Result struct {
	Report
	Turns    int `json:"turns"`    // user turns that were read
	Distinct int `json:"distinct"` // of those, the different ones
	Added    int `json:"added"`
	Present  int `json:"present"`  // the suite had them already
	LeftOut  int `json:"left_out"` // by sampling
	Redacted int `json:"redacted"` // added cases that have stand-ins
	Tools    int `json:"tools"`    // that the logs define
	// Notes says what else a user should know.
	Notes []string `json:"notes,omitempty"`
}

// ErrNoCases is returned, with the Result that says why, when the logs give no case at all.
var ErrNoCases = errors.New("the logs hold no turn that makes a case")

// candidate is a distinct request, in as little memory as a million of them can have.
type candidate struct {
	key           uint64
	at            place
	count, others uint32
}

// Import adds a case for each distinct request in the logs to a case file.
func Import(ctx context.Context, job Job) (*Result, error) {
	if err := job.checkPaths(); err != nil {
		return nil, err
	}
	suite, err := OpenSuite(job.Out)
	if err != nil {
		return nil, err
	}
	log, err := Read(ctx, job.Logs, job.Options)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	im := importer{Job: job, log: log, library: log.Library(), ids: map[string]bool{}, keys: map[uint64]bool{}}
	for _, c := range suite.Cases {
		im.ids[c.ID], im.keys[Key(c.History, c.Request)] = true, true
	}
	candidates := im.candidates()
	if job.Sample > 0 {
		candidates = im.sample(candidates)
	}
	slices.SortFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.at, b.at) })
	extras, err := im.extras()
	if err != nil {
		return nil, err
	}
	im.Added, err = suite.Append(func(yield func(*datasets.Case, error) bool) {
		for _, next := range candidates {
			c, err := im.newCase(next), cmp.Or(ctx.Err(), log.spool.err)
			if (c != nil || err != nil) && !yield(c, err) {
				return
			}
		}
	})
	if im.Report, im.Tools = log.Report, len(im.library.Skills); err != nil {
		return nil, err
	} else if im.Added+im.Present == 0 {
		return &im.Result, ErrNoCases
	}
	if info, err := os.Stat(job.Out); err == nil && info.Size() > source.MaxFileSize {
		im.note("%s is larger than the %d MB that a run reads; import to a new file with --sample", job.Out, source.MaxFileSize>>20)
	}
	for path, content := range extras {
		err = cmp.Or(err, source.WriteAtomic(path, func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		}))
	}
	return &im.Result, err
}

func (job *Job) checkPaths() error {
	if job.SkillsOut != "" && source.Ext(job.SkillsOut) != ".json" {
		return fmt.Errorf("%s: the tool definitions are written as .json", job.SkillsOut)
	}
	outputs := slices.DeleteFunc([]string{job.Out, job.SkillsOut, job.SystemOut}, func(path string) bool { return path == "" })
	for i, path := range outputs {
		if slices.Contains(job.Logs, path) || slices.Contains(outputs[:i], path) {
			return fmt.Errorf("%s is given twice; each output needs a file of its own", path)
		}
	}
	return nil
}

type importer struct {
	Job
	Result
	log     *Log
	library *skills.Library
	// ids and keys are those of the suite's own cases.
	ids  map[string]bool
	keys map[uint64]bool
}

func (im *importer) note(format string, args ...any) {
	im.Notes = append(im.Notes, fmt.Sprintf(format, args...))
}

func (im *importer) candidates() []candidate {
	for range im.log.index.groups() {
		im.Distinct++
	}
	list := make([]candidate, 0, im.Distinct)
	for o := range im.log.Requests() {
		best, others := o.typical()
		list = append(list, candidate{o.Key, best.at, uint32(o.Count()), uint32(others)})
		im.Turns += o.Count()
	}
	im.log.index = index{}
	return list
}

// sample takes a case from each skill in turn, the most frequent requests first. Ties go by the
// key, which is as good as random and the same every time.
func (im *importer) sample(all []candidate) (taken []candidate) {
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.count, a.count), cmp.Compare(a.key, b.key)) })
	bySkill := map[string][]candidate{}
	for _, next := range all {
		if c, _ := im.observe(next); c != nil {
			im.LeftOut++
			if skill := c.Subjects()[0]; len(bySkill[skill]) < im.Sample {
				bySkill[skill] = append(bySkill[skill], next)
			}
		}
	}
	names := slices.Sorted(maps.Keys(bySkill))
	for round := 0; len(taken) < min(im.Sample, im.LeftOut); round++ {
		for _, name := range names {
			if round < len(bySkill[name]) && len(taken) < im.Sample {
				taken = append(taken, bySkill[name][round])
			}
		}
	}
	im.LeftOut -= len(taken)
	return taken
}

func (im *importer) observe(next candidate) (*datasets.Case, *Turn) {
	t := im.log.turn(next.at)
	im.log.named.mask(t)
	c, why := observe(t, im.library)
	if c == nil {
		im.log.skip(why, t.At)
	}
	return c, t
}

// newCase returns nil if the request makes no case, or the suite has it.
func (im *importer) newCase(next candidate) *datasets.Case {
	c, t := im.observe(next)
	if c == nil {
		return nil
	}
	if im.ids[c.ID] || im.keys[next.key] {
		im.Present++
		return nil
	}
	if c.Count = int(next.count); next.others > 0 {
		c.Note += fmt.Sprintf(" In %d of its %d occurrences the agent chose otherwise.", next.others, next.count)
	}
	if t.Quoted {
		c.Note += " Known only from the history of a later request, which may leave out calls."
	}
	if c.Note = strings.TrimSpace(c.Note); t.SharesStandIns(c) {
		im.Redacted++
	}
	return c
}

// extras returns the files to write besides the cases. One that exists is never changed.
func (im *importer) extras() (map[string][]byte, error) {
	tools, err := im.log.libraryFile()
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{}
	add := func(path, what string, content []byte, found bool) {
		switch old, err := os.ReadFile(path); {
		case path == "":
		case !found:
			im.note("%s was not written, as the logs hold no %s", path, what)
		case err != nil:
			files[path] = content
		case string(old) != string(content):
			im.note("%s exists and was left as it is, though it differs from the logs' %s", path, what)
		}
	}
	system := im.log.System()
	add(im.SkillsOut, "tool definitions", tools, len(im.library.Skills) > 0)
	add(im.SystemOut, "system prompt", []byte(system+"\n"), system != "")
	if changed := slices.Sorted(maps.Keys(im.log.tools.changed)); len(changed) > 0 && files[im.SkillsOut] != nil {
		im.note("the logs define these tools in more than one way, and the last was taken: %s", strings.Join(changed[:min(10, len(changed))], ", "))
	}
	return files, nil
}
