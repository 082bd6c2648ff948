#!/bin/sh
# Loads the MCP project's reference server as a library and runs its tools, over stdio and over
# streamable HTTP. Needs Go, Node.js and npm; no model and no key. PORT is the HTTP server's.
set -eu

root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT
(cd "$root" && go build -o "$work/skilleval" ./cmd/skilleval)
cd "$work"
npm install --silent --ignore-scripts --prefix . @modelcontextprotocol/server-everything@2026.8.31
main=node_modules/@modelcontextprotocol/server-everything/dist/index.js
port=${PORT:-38417}

cat >skilleval.yaml <<EOF
cases: cases.yaml
mcp:
  stdio: {command: [node, $main]}
  http: {url: "http://127.0.0.1:$port/mcp"}
EOF
cat >cases.yaml <<'EOF'
- {skill: echo, args: {message: 你好}, output: "Echo: 你好"}
- {skill: get-sum, args: {a: 20, b: 22}, output: {$contains: "42"}}
- {skill: get-structured-content, args: {location: Chicago}, output: {$schema: {type: object, required: [temperature]}}}
- {skill: get-tiny-image, output: {$contains: "[image image/png]"}}
- {skill: get-env, output: {$schema: {type: object, required: [PATH], not: {required: [OPENAI_API_KEY]}}}}
EOF
cat >side-effect.yaml <<'EOF'
- {skill: toggle-simulated-logging, output: {$contains: logging}}
EOF

env -i PATH="$PATH" PORT="$port" node "$main" streamableHttp >server.log 2>&1 &
server=$!
until grep -q listening server.log; do
	kill -0 "$server" || { server=; cat server.log; exit 1; }
	sleep 1
done

export OPENAI_API_KEY=not-for-the-server
for name in stdio http; do
	echo "== $name"
	./skilleval run --skills "mcp:$name" --run-read-only --min pass=1
	if ./skilleval run --skills "mcp:$name" --run-read-only --cases side-effect.yaml; then
		echo "a tool that is not read-only ran without being named" >&2
		exit 1
	fi
	./skilleval run --skills "mcp:$name" --run-tool toggle-simulated-logging --cases side-effect.yaml --min pass=1
done
echo "ok"
