#!/usr/bin/env bash
# Times skilleval, a bare client, promptfoo and Inspect side by side. Needs Linux, iproute2,
# python3, and a recent Node.js or micromamba.
#
#   scripts/bench.sh [peers] [scale] [others]
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
dir=${XDG_CACHE_HOME:-$HOME/.cache}/skilleval/bench
mkdir -p "$dir/configs"
cp "$root"/scripts/bench/peers/* "$dir/configs/"
# promptfoo needs Node.js 22.22 or later.
PATH=$dir/node/bin:$PATH
node -e 'process.exit(parseFloat(process.versions.node) < 22.22 ? 1 : 0)' || micromamba create -q -y -p "$dir/node" -c conda-forge 'nodejs>=22.22' >&2
[[ -x $dir/node_modules/.bin/promptfoo ]] || npm install --prefix "$dir" --ignore-scripts --no-audit --no-fund promptfoo@0.126.0 >&2
if [[ ! -x $dir/venv/bin/inspect ]]; then
  python3 -m venv "$dir/venv"
  "$dir/venv/bin/pip" install -q inspect-ai==0.3.299 openai >&2
fi
go -C "$root" build -o "$dir/" ./cmd/skilleval ./scripts/bench/...

# promptfoo calls home even with its telemetry off, so everything runs with loopback alone.
exec unshare --net --map-root-user sh -c 'ip link set lo up && exec "$@"' sh "$dir/bench" -skilleval "$dir/skilleval" -peers "$dir" "$@"
