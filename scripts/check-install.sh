#!/usr/bin/env bash
# Does what a new user would with the committed code: installs from an archive and from a clone,
# runs demo, init and run in an empty folder, and runs docs/go.md's test in a module of its own.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
git clone -q "file://$root" "$work/skilleval"

GOBIN=$work/from-clone go -C "$work/skilleval" install ./cmd/skilleval
"$work/skilleval/scripts/release.sh" 0.0.0 "$(go env GOOS)/$(go env GOARCH)" >/dev/null
mkdir "$work/from-archive"
tar -C "$work/from-archive" --strip-components 1 -xzf "$work"/skilleval/dist/*.tar.gz

for from in from-clone from-archive; do
  mkdir "$work/$from/empty"
  cd "$work/$from/empty"
  ../skilleval demo | grep '^REGRESSED'
  ../skilleval init >/dev/null
  ../skilleval run | grep 'pass: 80 cases'
done

# block LANGUAGE prints the first code block of that language in docs/go.md.
block() { awk -v open="\`\`\`$1" '$0 == open && !done {on = 1; next} on && $0 == "```" {on = 0; done = 1} on' "$work/skilleval/docs/go.md"; }
mkdir "$work/shop"
cd "$work/shop"
go mod init example.com/shop
cp -r "$work/from-clone/empty/example/skills" "$work/from-clone/empty/example/cases.yaml" .
block go >skills_test.go
block sh | bash -e
