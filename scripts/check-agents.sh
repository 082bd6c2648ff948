#!/bin/sh
# Checks --agent and --host against the real Claude Code and Codex, which talk to a scripted server
# in a network namespace that has loopback alone. Needs Linux, unshare, ip, npm, Python 3 and Go.
# AGENTS names a folder in which the programs are kept between runs.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
agents=${AGENTS:-$work/agents}

npm install --silent --prefix "$agents" @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.4
go build -C "$root" -o "$work/bin/skilleval" ./cmd/skilleval
PATH=$work/bin:$(cd "$agents" && pwd)/node_modules/.bin:$PATH
cd "$work"
unshare --map-root-user --net sh -c 'ip link set lo up && exec env -i PATH="$PATH" "$1" -B "$2"' sh \
	"$(python3 -c 'import sys; print(sys.executable)')" "$root/scripts/check-agents/check.py"
