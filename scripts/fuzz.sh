#!/usr/bin/env bash
# Runs each fuzz target for a while. Go saves a failing input under testdata/fuzz; commit it with the fix.
#
#   scripts/fuzz.sh [TIME] [go test flags...]
set -euo pipefail
cd "$(dirname "$0")/.."
time=${1:-2m}
status=0
while IFS=: read -r file target; do
  echo "== $(dirname "$file") ${target#func }"
  go test "$(dirname "$file")" -run '^$' -fuzz "^${target#func }\$" -fuzztime "$time" -fuzzminimizetime 2s "${@:2}" | tail -n 12 || status=1
done < <(grep -ro --include '*_test.go' '^func Fuzz[A-Za-z]*' .)
exit $status
