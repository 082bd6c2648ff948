#!/usr/bin/env bash
# Tries the gate and blame on a real model: one harmful edit among harmless ones, ten gates with
# nothing changed, and five with a harmless rewording. Start scripts/serve-model.sh first.
#
#   scripts/check-local-model.sh DIR [MODEL] [BASE_URL]
#
# DIR/baseline.jsonl, edited.jsonl and blame.jsonl are what fixtures/recordings holds.
# Runs that DIR already has are kept, so the script can be stopped and started again.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
example=$root/fixtures/example
mkdir -p "${1:?give a folder for the runs}"
dir=$(cd "$1" && pwd)
go -C "$root" build -o "$dir/skilleval" ./cmd/skilleval
cd "$dir"
cp "$example/cases.yaml" "$example/system.md" .
cat >skilleval.yaml <<END
skills: skills
cases: cases.yaml
system: system.md
model: ${2:-smollm2-360m-instruct}
base_url: ${3:-http://127.0.0.1:8080/v1}
concurrency: 2
END

# library SKILL... lays out the example with those skills in their edited form.
library() {
  rm -rf skills
  cp -r "$example/skills" skills
  for skill in "$@"; do cp "$example/edited/$skill/SKILL.md" "skills/$skill/"; done
}

gate() {
  ./skilleval gate --baseline baseline.jsonl --out "$1.jsonl" --resume >"$1.txt" || [[ $? == 1 ]]
  echo "$1: $(head -n 1 "$1.txt") ($(grep -o '^Broken ([0-9]*' "$1.txt" | tr -d '(' || echo 'none broken'); $(grep -o '^Model: [0-9]* calls' "$1.txt"))"
}

harmless=(cancel_order search_products send_invoice verify_owner)
library
./skilleval run --repeats 3 --out baseline.jsonl --resume >baseline.txt
head -n 12 baseline.txt

library order_status "${harmless[@]}"
gate edited
[[ -e blame.jsonl ]] || ./skilleval blame baseline.jsonl edited.jsonl --out blame.jsonl >blame.txt
cat blame.txt

library
for night in {1..10}; do gate "unchanged-$night"; done
for skill in "${harmless[@]}"; do
  library "$skill"
  gate "reworded-$skill"
done
library "${harmless[@]}"
gate reworded-all
