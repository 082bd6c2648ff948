package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"skilleval/datasets"
	"skilleval/datasets/skills"
	"skilleval/datasets/source"
	"skilleval/datasets/words"
	"skilleval/docs/recipes"
	"skilleval/reports"
	"skilleval/reports/runfile"
)

// Where libraries and cases usually are, likeliest first.
var (
	libraryPlaces = []string{"skills", ".claude/skills", ".agents/skills", ".codex/skills", "tools.json", "tools.yaml", "skills.json", "skills.yaml", "functions.json", "tools", "."}
	casePlaces    = []string{"evals/cases.*", "cases.*", "tests/cases.*", "tests/test_cases.json", "cases"}
)

const starterFile = "evals/cases.yaml"

// Init writes skilleval.yaml in the current folder, for the library that c names or that it
// finds, and starter cases if there are none. With no library at all it lays out example, which
// has skills/, cases.yaml and system.md. It overwrites nothing, and returns what it did in words.
func Init(c Config, example fs.FS) (done []string, err error) {
	if _, err := os.Lstat(ConfigFile); err == nil {
		return nil, fmt.Errorf("%s exists already; edit it, or remove it to start again", ConfigFile)
	}
	library, err := c.findLibrary()
	if err != nil {
		return nil, err
	}
	if library == nil {
		if err := c.layOut(example); err != nil {
			return nil, err
		}
		done = append(done, "Found no skills here, so wrote the example library and its cases to example/.")
	} else {
		where := c.Skills
		if where == "." {
			where = "this folder"
		}
		c.warn(library.Notes...)
		note, err := c.findCases(library)
		if err != nil {
			return nil, err
		}
		done = append(done, fmt.Sprintf("Found %s in %s.", reports.Plural(len(library.Skills), "skill"), where), note)
	}
	return append(done, "Wrote "+ConfigFile+"."), writeNew(ConfigFile, c.starterConfig())
}

// findLibrary returns nil if the folder has no skills.
func (c *Config) findLibrary() (*skills.Library, error) {
	if c.Skills != "" {
		return skills.Load(c.Skills)
	}
	for _, place := range libraryPlaces {
		library, err := skills.Load(place)
		// A repository's own data files are no library, unless some skill has a SKILL.md or a schema.
		likely := func(s *skills.Skill) bool {
			return place != "." && place != "tools" || s.Input != nil || source.Ext(s.File) == ".md"
		}
		if slices.ContainsFunc(library.Skills, likely) {
			c.Skills = place
			return library, err
		}
		if problems, _ := errors.AsType[source.Problems](err); slices.ContainsFunc(problems, func(p source.Problem) bool { return source.Ext(p.File) == ".md" }) {
			return nil, err
		}
	}
	return nil, nil
}

// NightlyWorkflow is where InitNightly writes.
const NightlyWorkflow = ".github/workflows/skills-nightly.yml"

// InitNightly writes a GitHub workflow that gates the skills every night, and says what it did.
func InitNightly() (string, error) {
	done := "Wrote " + NightlyWorkflow + ", which needs the model's key as a repository secret"
	if _, err := os.Stat("tools/skilleval/action.yml"); err != nil {
		done += ", and skilleval's source at tools/skilleval"
	}
	return done + ".", writeNew(NightlyWorkflow, recipes.Nightly)
}

func (c *Config) layOut(example fs.FS) error {
	c.Skills, c.Cases, c.System = "example/skills", []string{"example/cases.yaml"}, "example/system.md"
	library, err := fs.Sub(example, "skills")
	if err == nil {
		err = os.CopyFS(c.Skills, library)
	}
	for _, path := range []string{c.Cases[0], c.System} {
		text, readErr := fs.ReadFile(example, filepath.Base(path))
		if err = cmp.Or(err, readErr); err == nil {
			err = writeNew(path, string(text))
		}
	}
	return err
}

// findCases settles c.Cases, writing starter cases if it must, and says which it did.
func (c *Config) findCases(library *skills.Library) (string, error) {
	beside := datasets.Discover(library)
	if len(c.Cases) == 0 {
		for _, pattern := range casePlaces {
			found, _ := filepath.Glob(pattern)
			c.Cases = append(c.Cases, slices.DeleteFunc(found, func(path string) bool {
				return slices.Contains(beside, path) || slices.Contains([]string{".md", ".go", ".py", ".ts", ".js", ".xlsx"}, source.Ext(path))
			})...)
		}
		if len(c.Cases) > 0 {
			c.Cases = append(c.Cases, beside...)
		}
	}
	if len(c.Cases)+len(beside) > 0 {
		cases, err := c.LoadCases(datasets.Options{Library: library})
		where := cmp.Or(strings.Join(c.Cases[:min(3, len(c.Cases))], ", "), reports.Plural(len(beside), "eval file")+" beside them")
		return fmt.Sprintf("Found %s in %s.", reports.Plural(len(cases), "case"), where), err
	}
	c.Cases = []string{starterFile}
	return "Wrote starter cases to " + starterFile + ". They only echo the descriptions: replace them with real requests, or add traffic with `skilleval import`.",
		writeNew(starterFile, starterCases(library))
}

// quoted finds the trigger phrases that descriptions often quote.
var quoted = regexp.MustCompile(`["“「]([^"“”「」\n]{4,80})["”」]`)

func starterCases(library *skills.Library) string {
	var b strings.Builder
	b.WriteString("# Starter cases, taken from the descriptions themselves, so they are easy to pass.\n# Replace them with what users really ask: ten for each skill lets the gate name it.\n")
	add := func(request, skill string) {
		fmt.Fprintf(&b, "\n- request: %s\n  skill: %s\n  tags: [starter]\n", source.Encode(request), source.Encode(skill))
	}
	for _, s := range library.Enabled() {
		sentences := append(words.Sentences(s.Description), s.Name)
		add(strings.TrimSpace(sentences[0]), s.Name)
		phrases := 0
		for _, sentence := range sentences {
			// A phrase after "not" may be one that the skill must leave alone.
			if lower := strings.ToLower(sentence); strings.Contains(lower, "not ") || strings.Contains(lower, "n't") || strings.Contains(lower, " see ") || strings.Contains(lower, "不") {
				break
			}
			for _, m := range quoted.FindAllStringSubmatch(sentence, 3-phrases) {
				if phrase := strings.Trim(m[1], " ,."); phrase != "" {
					add(phrase, s.Name)
					phrases++
				}
			}
		}
	}
	add("Thanks, that is all for today.", skills.None)
	return b.String()
}

func (c *Config) starterConfig() string {
	path := func(p string) string { return string(source.Encode(filepath.ToSlash(p))) }
	text := "# Each key is also a flag, which wins. Paths start from this file.\nskills: " + path(c.Skills) + "\n"
	if len(c.Cases) == 0 {
		text += "# With no cases key, the eval files beside the skills are used.\n"
	} else {
		text += "cases:\n"
	}
	for _, file := range c.Cases {
		text += "  - " + path(file) + "\n"
	}
	if c.System != "" {
		text += "system: " + path(c.System) + "\n"
	}
	if c.Model == "" {
		text += "\n# bm25 only matches words, and needs no key. Name the model that your agent uses.\nmodel: " + runfile.Lexical + "\n"
	} else {
		text += "\n# Its key is read from OPENAI_API_KEY or ANTHROPIC_API_KEY.\nmodel: " + string(source.Encode(c.Model)) + "\n"
	}
	if c.BaseURL == "" {
		text += "# base_url: http://localhost:8080/v1\n"
	} else {
		text += "base_url: " + string(source.Encode(c.BaseURL)) + "\n"
	}
	return text + "\n# `skilleval gate --accept` records it; commit it.\nbaseline: evals/baseline.jsonl\n"
}

func writeNew(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}
