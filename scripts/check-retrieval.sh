#!/usr/bin/env bash
# Prints recall@1, 5 and 10 on ToolE for each retriever, and for two Python packages.
# Start `scripts/serve-model.sh --embeddings` first, and set SKILLEVAL_DATA.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
toole=${SKILLEVAL_DATA:?set it to the folder of public data}/toole
venv=${XDG_CACHE_HOME:-$HOME/.cache}/skilleval/retrieval
[[ -d $venv ]] || { python3 -m venv "$venv" && "$venv/bin/pip" install -q bm25s rank_bm25 PyStemmer; }
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
go -C "$root" build -o "$work/" ./cmd/skilleval
cd "$work"

run() { ./skilleval run --skills "$toole/plugin_des.json" --cases "$toole/queries.csv" --model bm25 --top-k 10 --out "$1.jsonl" --retriever "$@" >/dev/null; }
run bm25
for retriever in embeddings hybrid; do
  run "$retriever" --embeddings all-minilm-l6-v2 --base-url "${1:-http://127.0.0.1:8081/v1}"
done

"$venv/bin/python" - "$toole" <<'END'
import csv, json, re, sys
from importlib.metadata import version
import bm25s, numpy, rank_bm25, Stemmer

def row(name, ranked, labels):
    print(f"| {name} |", " | ".join(f"{100 * numpy.mean([l in r[:k] for r, l in zip(ranked, labels)]):.1f}%" for k in (1, 5, 10)), "|")

for retriever in ("bm25", "embeddings", "hybrid"):
    lines = [json.loads(line) for line in open(retriever + ".jsonl")]
    skill = {l["case"]["id"]: l["case"]["skill"] for l in lines if "case" in l}
    trials = [l["trial"] for l in lines if "trial" in l]
    row(retriever, [[c["skill"] for c in t["trace"]["offered"]] for t in trials], [skill[t["case"]] for t in trials])

tools = json.load(open(sys.argv[1] + "/plugin_des.json"))
queries, labels = zip(*list(csv.reader(open(sys.argv[1] + "/queries.csv", newline="")))[1:])
names = list(tools)
# Splitting camel case helps them, and we do it too.
documents = [f"{n} {re.sub(r'(?<=[a-z])(?=[A-Z])|_', ' ', n)} {d}" for n, d in tools.items()]
split = lambda texts: bm25s.tokenize(list(texts), stopwords="en", stemmer=Stemmer.Stemmer("english"), return_ids=False, show_progress=False)
index = bm25s.BM25()
index.index(split(documents), show_progress=False)
row("bm25s " + version("bm25s"), [[names[i] for i in r] for r in index.retrieve(split(queries), k=10, show_progress=False)[0]], labels)
okapi = rank_bm25.BM25Okapi(split(documents))
row("rank_bm25 " + version("rank_bm25"), [[names[i] for i in numpy.argsort(-okapi.get_scores(q), kind="stable")[:10]] for q in split(queries)], labels)
END
