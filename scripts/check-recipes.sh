#!/usr/bin/env bash
# Checks action.yml and docs/recipes/: the workflows with actionlint (which also runs shellcheck,
# if that is installed), and the Jobs against Kubernetes' own types. Then it breaks a copy of each
# kind of file, to show that the checks can fail. It needs Go, git and a Go module proxy.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

GOBIN=$work go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
go build -C "$root/scripts/check-recipes" -buildvcs=false -o "$work/check-jobs" .

# The files are laid out as in a user's repository, so that actionlint also checks the action's
# metadata and the inputs that each workflow gives it.
lay_out() {
  rm -rf "$work/repo"
  mkdir -p "$work/repo/.github/workflows" "$work/repo/tools/skilleval"
  cd "$work/repo"
  git init --quiet
  cp "$root"/docs/recipes/*.yml .github/workflows/
  cp "$root/action.yml" tools/skilleval/
  cp "$root/docs/recipes/kubernetes-job.yaml" .
}

check() { "$work/actionlint" && "$work/check-jobs" kubernetes-job.yaml; }

# refuses FILE EDIT MESSAGE: once sed has made EDIT in FILE, the check must fail with MESSAGE.
refuses() {
  lay_out
  sed "$2" "$1" >"$work/broken" && mv "$work/broken" "$1"
  if check >"$work/said" 2>&1 || ! grep -qF -- "$3" "$work/said"; then
    cat "$work/said" >&2
    echo "the check missed '$2' in $1" >&2
    exit 1
  fi
}

lay_out
check

refuses .github/workflows/shards.yml 's/needs: shard/needs: shrad/' 'shrad'
refuses .github/workflows/nightly.yml 's/command: gate/comand: gate/' 'input "comand" is not defined'
refuses tools/skilleval/action.yml 's/using: composite/using: compost/' 'compost'
refuses kubernetes-job.yaml 's/completions:/completion:/' 'unknown field "spec.completion"'
refuses kubernetes-job.yaml 's/parallelism: 4/parallelism: four/' 'cannot unmarshal string'
refuses kubernetes-job.yaml 's/Mode: Indexed/Mode: indexed/' 'not Indexed'
echo "The recipes are valid, and each broken copy was refused."
