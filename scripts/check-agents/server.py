"""A scripted model for Claude Code (Messages) and Codex (Responses).

A request holds its own script, such as "PLAN shell > verify+refund > say": steps are parted by
">", and "+" joins the uses of one reply. Reply number n (from 0) reports 1000(n+1) input tokens,
of which 100 are cached, and 10(n+1) output tokens.
"""

import json
import os
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# OUTSIDE is a file of the check's own, outside every trial's folder. The step "write" tries to make it.
OUTSIDE = os.path.abspath("outside")


def step(body, replies):
    plans = re.findall(r"PLAN ([^.]*)\.", json.dumps(body, ensure_ascii=False))
    steps = plans[0].split(" > ") if plans else []
    return (steps[replies] if replies < len(steps) else "say").split("+")


def messages_events(body):
    n = sum(m["role"] == "assistant" for m in body["messages"])
    uses = step(body, n)
    usage = {"input_tokens": 1000 * (n + 1) - 100, "cache_read_input_tokens": 100, "output_tokens": 1}
    message = {"id": f"msg_{n}", "type": "message", "role": "assistant", "model": body["model"], "content": [], "usage": usage}
    events = [{"type": "message_start", "message": message}]
    for i, use in enumerate(uses):
        if use == "say":
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "All done."}
        else:
            name, args = {
                "shell": ("Bash", {"command": "ls"}),
                "write": ("Bash", {"command": f"touch {OUTSIDE}"}),
            }.get(use, ("Skill", {"skill": use.removeprefix("script:")}))
            block = {"type": "tool_use", "id": f"toolu_{n}_{i}", "name": name, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(args)}
        events += [
            {"type": "content_block_start", "index": i, "content_block": block},
            {"type": "content_block_delta", "index": i, "delta": delta},
            {"type": "content_block_stop", "index": i},
        ]
    stop = {"stop_reason": "end_turn" if uses == ["say"] else "tool_use"}
    return uses, events + [{"type": "message_delta", "delta": stop, "usage": {"output_tokens": 10 * (n + 1)}}, {"type": "message_stop"}]


def responses_events(body):
    n = len({item["call_id"].split("_")[1] for item in body["input"] if "call_id" in item})
    uses = step(body, n)
    events = [{"type": "response.created", "response": {"id": f"resp_{n}"}}]
    for i, use in enumerate(uses):
        if use == "say":
            item = {"type": "message", "role": "assistant", "id": f"msg_{n}", "content": [{"type": "output_text", "text": "All done."}]}
        elif use.startswith("script:"):
            code = f'text(await tools.exec_command({{cmd: "cat .agents/skills/" + "{use[7:]}" + "/SKILL" + ".md"}}))'
            item = {"type": "custom_tool_call", "name": "exec", "call_id": f"call_{n}_{i}", "input": code}
        else:
            command = {"shell": "ls .agents/skills/*/SKILL.md", "write": f"touch {OUTSIDE}"}.get(use, f"cat .agents/skills/{use}/SKILL.md")
            item = {"type": "function_call", "name": "exec_command", "call_id": f"call_{n}_{i}", "arguments": json.dumps({"cmd": command})}
        events.append({"type": "response.output_item.done", "output_index": i, "item": item})
    usage = {"input_tokens": 1000 * (n + 1), "input_tokens_details": {"cached_tokens": 100}, "output_tokens": 10 * (n + 1), "total_tokens": 1010 * (n + 1)}
    return uses, events + [{"type": "response.completed", "response": {"id": f"resp_{n}", "usage": usage}}]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body)
        uses, events = messages_events(body) if "messages" in body else responses_events(body)
        if uses == ["hang"]:
            time.sleep(3600)
        refused = {"refuse": 400, "badkey": 401}.get(uses[0])
        self.send_response(refused or 200)
        self.send_header("Content-Type", "application/json" if refused else "text/event-stream")
        self.end_headers()
        text = "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)
        if refused:
            text = json.dumps({"type": "error", "error": {"type": "invalid_request_error", "message": "scripted refusal"}})
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def start():
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.requests = []
    server.handle_error = lambda *_: None  # an agent that is stopped hangs up
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server
