#!/usr/bin/env bash
# Serves a small open model on loopback, so that skilleval can run live without a key.
set -euo pipefail

usage() {
  cat <<'END'
usage: scripts/serve-model.sh [--embeddings] [--port N] [-- LLAMA-SERVER-FLAG...]

Downloads a model from huggingface.co, converts it, and serves it until interrupted.

  (default)     a chat model with tool calls, at http://127.0.0.1:8080/v1
  --embeddings  all-MiniLM-L6-v2, at http://127.0.0.1:8081/v1
  --port N      listen on this port instead

Needs python3, and llama-server or micromamba. Keeps everything in
${XDG_CACHE_HOME:-~/.cache}/skilleval; delete models/ there to choose a model afresh.
END
}

die() {
  echo "serve-model.sh: $1" >&2
  exit 2
}

here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/skilleval
port=
default_port=8080
repos=(
  Qwen/Qwen3-0.6B
  Qwen/Qwen2.5-0.5B-Instruct
  HuggingFaceTB/SmolLM2-360M-Instruct
  HuggingFaceTB/SmolLM2-135M-Instruct
)

while (($#)); do
  case $1 in
    --embeddings) repos=(sentence-transformers/all-MiniLM-L6-v2) default_port=8081 ;;
    --port)
      [[ ${2:-} =~ ^[1-9][0-9]{0,4}$ ]] && (($2 <= 65535)) || die "--port needs a number from 1 to 65535"
      port=$2
      shift
      ;;
    -h | --help) usage; exit ;;
    --) shift; break ;;
    *) die "unknown argument $1; see --help" ;;
  esac
  shift
done
port=${port:-$default_port}
mkdir -p "$cache"

if ! server=$(command -v llama-server); then
  server=$cache/llama/bin/llama-server
  if [[ ! -x $server ]]; then
    command -v micromamba >/dev/null || die "install llama.cpp (for llama-server) or micromamba"
    # Older builds cannot derive a tool-call parser from our template.
    micromamba create -q -y -p "$cache/llama" -c conda-forge 'llama.cpp>=9222' >&2
  fi
fi

# The copy of the requirements is made last, so an interrupted install is redone.
if ! cmp -s "$here/model/requirements.txt" "$cache/venv/requirements.txt"; then
  command -v python3 >/dev/null || die "install python3"
  python3 -m venv "$cache/venv"
  "$cache/venv/bin/pip" install -q -r "$here/model/requirements.txt" >&2
  cp "$here/model/requirements.txt" "$cache/venv/"
fi

model=$("$cache/venv/bin/python" "$here/model/convert.py" "$cache" "${repos[@]}")
name=$(basename "$model" .gguf)

# Each slot keeps its last prompt, so the tools are read once per slot, not once per request.
chat=(--jinja --parallel 2 --ctx-size 8192 --no-kv-unified --cache-ram 0 --n-predict 96)
# Generic CPU builds convert half floats in software, which slows attention severalfold.
chat+=(--flash-attn off --cache-type-k f32 --cache-type-v f32)

# Sampling defaults are those on each model's card.
case $name in
  smollm2-*) flags=("${chat[@]}" --temp 0.2 --top-p 0.9 --chat-template-file "$here/model/smollm2.jinja") ;;
  qwen*) flags=("${chat[@]}" --temp 0.7 --top-p 0.8 --top-k 20 --reasoning off) ;;
  *) flags=(--embeddings --ctx-size 2048 --parallel 4 --no-kv-unified --batch-size 2048 --ubatch-size 2048) ;;
esac

echo "Serving $name at http://127.0.0.1:$port/v1" >&2
exec "$server" --model "$model" --alias "$name" --host 127.0.0.1 --port "$port" --no-webui "${flags[@]}" "$@"
