package agents

import (
	"path"
	"regexp"
	"strings"
)

// skillRead is a command's reading of parent/folder/SKILL.md.
type skillRead struct{ parent, folder string }

var (
	statementEnd = regexp.MustCompile(`[;&|\n]+|\\n`)
	// skillPath also takes the wildcards of a pattern, so as to tell one from a path.
	skillPath = regexp.MustCompile(`[*?{},$/` + folderChars + `]*SKILL\.md`)
	braces    = regexp.MustCompile(`^(.*)\{(.*)\}(.*)$`)
	entering  = regexp.MustCompile(`\bcd\s+(\S+)`)
	// looking matches a program that lists or searches files, and does not load them.
	looking  = regexp.MustCompile("(?i)(^|[\\s(`:])(ls|dir|find|fd|stat|test|\\[|wc|echo|printf|rg|grep|realpath|Get-ChildItem|Test-Path)\\s")
	unquoted = strings.NewReplacer(`"`, "", `'`, "", `\`, "/")
)

// skillReads finds the SKILL.md files that a shell command, run in dir, reads by name. Reading
// every skill through a wildcard is a survey, and chooses none.
func skillReads(dir, command string) []skillRead {
	var reads []skillRead
	dir = unquoted.Replace(dir)
	// In a Windows path, \n may be the start of a folder's name.
	command = strings.ReplaceAll(command, `skills\n`, "skills/n")
	for _, statement := range statementEnd.Split(command, -1) {
		statement = unquoted.Replace(statement)
		if m := entering.FindStringSubmatch(statement); m != nil {
			dir = path.Join(dir, m[1])
		}
		for _, at := range skillPath.FindAllStringIndex(statement, -1) {
			if looking.MatchString(statement[:at[0]]) {
				continue
			}
			for _, file := range expand(statement[at[0]:at[1]]) {
				folder := path.Dir(path.Join(dir, file))
				if name := path.Base(folder); path.Base(file) == "SKILL.md" && name != "." && !notInFolder.MatchString(name) {
					reads = append(reads, skillRead{path.Base(path.Dir(folder)), name})
				}
			}
		}
	}
	return reads
}

// expand spells out a/{b,c}/d.
func expand(file string) []string {
	m := braces.FindStringSubmatch(file)
	if m == nil || !strings.Contains(m[2], ",") {
		return []string{file}
	}
	var files []string
	for choice := range strings.SplitSeq(m[2], ",") {
		files = append(files, m[1]+choice+m[3])
	}
	return files
}
