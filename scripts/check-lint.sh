#!/bin/sh
# Holds lint to skills-ref, the reference validator of the Agent Skills spec, on every SKILL.md
# below the given folders (default: the public libraries). Needs Python 3.11 and Go.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
[ $# -gt 0 ] || set -- "${SKILLEVAL_DATA:?give folders of skills, or set SKILLEVAL_DATA}"/skills/libraries/*/

python3 -m venv "$work/python"
"$work/python/bin/pip" install --quiet --disable-pip-version-check skills-ref==0.1.1
go build -C "$root" -o "$work/skilleval" ./cmd/skilleval
"$work/python/bin/python" -B "$root/scripts/check-lint.py" "$work/skilleval" "$@"
