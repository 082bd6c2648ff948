#!/usr/bin/env python3
"""Imports a made-up log of 1 GB and prints the peak memory; fails above 200 MB.

Usage: check-traffic-memory.py SKILLEVAL pairs|array|otlp [--gzip] [IMPORT FLAGS...]
Every request is different, which is the worst case. The log goes through a pipe.
"""
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time

SIZE, LIMIT_MB = 1 << 30, 200
binary, shape, *flags = sys.argv[1:]
messages = [
    {"role": "system", "content": "You are the support assistant of an online shop. " * 12},
    {"role": "user", "content": "Where is order A@N@? Write to me at buyer@N@@example.org."},
]
call = {"id": "c@N@", "type": "function", "function": {"name": "track", "arguments": '{"order_no":"A@N@"}'}}
reply = {"role": "assistant", "tool_calls": [call]}
record = {
    "request": {"model": "m", "messages": messages},
    "response": {"choices": [{"message": reply}], "usage": {"prompt_tokens": 90, "completion_tokens": 9}},
}
if shape == "otlp":
    values = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": json.dumps(messages), "gen_ai.output.messages": json.dumps([reply])}
    attributes = [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]
    record = {"traceId": "t@N@", "spanId": "s@N@", "startTimeUnixNano": "1767225600000000000", "attributes": attributes}
head, between, tail = {
    "pairs": ("", "\n", "\n"),
    "array": ("[", ",", "]"),
    "otlp": ('{"resourceSpans":[{"scopeSpans":[{"spans":[', ",", "]}]}]}"),
}[shape]

with tempfile.TemporaryDirectory() as folder:
    started = time.time()
    command = [binary, "import", "/dev/stdin", "--out", folder + "/cases.jsonl"] + [f for f in flags if f != "--gzip"]
    child = subprocess.Popen(command, stdin=subprocess.PIPE)
    log = gzip.GzipFile(fileobj=child.stdin, mode="wb", compresslevel=1) if "--gzip" in flags else child.stdin
    template, written, n = json.dumps(record), 0, 0
    while written < SIZE:
        written += log.write(((between if n else head) + template.replace("@N@", str(n))).encode())
        n += 1
    log.write(tail.encode())
    log.close()
    child.stdin.close()
    _, status, usage = os.wait4(child.pid, 0)
peak = usage.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
print(f"{shape}: {n} records, peak {peak:.0f} MB, {usage.ru_utime + usage.ru_stime:.0f} s of CPU, {time.time() - started:.0f} s in all")
sys.exit(status != 0 or peak > LIMIT_MB)
