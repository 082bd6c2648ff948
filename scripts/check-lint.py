"""Compares lint with skills-ref, file by file. check-lint.sh runs it."""

import json
import subprocess
import sys
from pathlib import Path

import skills_ref

# Each kind of violation, by words of the validator's message and of ours. The first that fits counts.
KINDS = [
    ("YAML beyond plain blocks", ["disallowed"], ["validator refuses"]),
    ("unreadable frontmatter", ["Invalid YAML", "YAML frontmatter", "not properly closed", "YAML mapping"], ["YAML", "no frontmatter", "never closed", "must hold keys", "must start with"]),
    ("no name", ["frontmatter: name", "Field 'name'"], ["has no name"]),
    ("no description", ["frontmatter: description", "Field 'description'"], ["has no description", "description must be text"]),
    ("long description", ["Description exceeds"], ["the description has"]),
    ("compatibility", ["ompatibility"], ["the compatibility"]),
    ("name is not the folder's", ["Directory name"], ["that of its folder"]),
    ("long name", ["character limit"], ["the name has"]),
    ("ill-formed name", ["Skill name"], ["must be lowercase", "suits a function"]),
]


def kinds(messages, column):
    return {next((k[0] for k in KINDS if any(words in m for words in k[column])), m) for m in messages}


binary, *libraries = sys.argv[1:]
differences = 0
for library in libraries:
    report = json.loads(subprocess.run([binary, "lint", library, "--format", "json"], stdout=subprocess.PIPE).stdout)
    files, found = sorted(Path(library).rglob("SKILL.md")), 0
    for file in files:
        theirs = kinds((m for m in skills_ref.validate(file.parent) if not m.startswith("Unexpected fields")), 1)
        here = [f for f in report["findings"] if Path(f["file"]) == file]
        ours = kinds((f["message"] for f in here if f["severity"] == "error" or f["rule"] == "portability"), 2)
        if KINDS[1][0] in ours and KINDS[0][0] in theirs:
            theirs = {KINDS[1][0]}  # both refuse the frontmatter, for different reasons
        found += len(theirs & ours)
        # The validator looks no further than frontmatter that it cannot read.
        blind = theirs & {KINDS[0][0], KINDS[1][0]}
        for what, unlike in ("missed", theirs - ours), ("beyond the validator's reach" if blind else "false error", ours - theirs):
            if unlike:
                print(f"{file}: {what}: {', '.join(sorted(unlike))}")
                differences += what != "beyond the validator's reach"
    print(f"{Path(library).name}: {len(files)} skills, {found} violations found by both, {report['errors']} errors")
sys.exit(f"{differences} differences" if differences else 0)
