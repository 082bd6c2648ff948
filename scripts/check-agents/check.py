"""The checks that check-agents.sh runs, in an empty folder."""

import json
import os
import random
import re
import subprocess
import sys
from pathlib import Path

import server

model = server.start()
URL = f"http://127.0.0.1:{model.server_port}/v1"
failures = []


def check(what, got, want):
    print("ok  " if got == want else "FAIL", what, flush=True)
    if got != want:
        print(f"     got  {str(got)[:1000]}\n     want {str(want)[:1000]}")
        failures.append(what)


def write_skill(folder, description, more=""):
    Path(folder).mkdir(parents=True)
    front = f"name: {Path(folder).name}\ndescription: {json.dumps(description, ensure_ascii=False)}\n{more}"
    Path(folder, "SKILL.md").write_text(f"---\n{front}---\nDo as asked.\n", encoding="utf-8")


def run(cases, *flags, skills="skills"):
    """Returns the exit code and the trials by case. The requests are in model.requests."""
    model.requests.clear()
    Path("cases.json").write_text(json.dumps(cases))
    Path("run.jsonl").unlink(missing_ok=True)
    command = ["skilleval", "run", "--skills", skills, "--cases", "cases.json", "--base-url", URL, "--out", "run.jsonl", *flags]
    done = subprocess.run(command, capture_output=True, text=True, env={**os.environ, "TMPDIR": os.path.abspath("outer/tmp")})
    if done.returncode == 2:
        sys.exit(done.stderr)
    lines = map(json.loads, Path("run.jsonl").read_text(encoding="utf-8").splitlines())
    return done.returncode, {line["trial"]["case"]: line["trial"] for line in lines if "trial" in line}


def texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, (dict, list)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


def outcome(trial):
    calls = [call["skill"] for turn in trial["trace"].get("turns", []) for call in turn.get("calls", [])]
    return calls, trial.get("scores", {}).get("tokens"), trial.get("scores", {}).get("pass"), trial.get("error")


def activations(agent):
    # Each row: the request, what the case expects, the activations, the replies, and whether it passes.
    rows = {
        "direct": ("PLAN refund > shell.", {"skill": "refund"}, ["refund"], 1, 1),
        "tool first": ("PLAN shell > shell > refund.", {"skill": "refund"}, ["refund"], 3, 1),
        "skill first": ("PLAN verify > refund.", {"skill": "refund", "allow": ["verify"]}, ["verify", "refund"], 2, 1),
        "together": ("PLAN verify+refund.", {"calls": [{"skill": "verify"}, {"skill": "refund"}]}, ["verify", "refund"], 1, 1),
        "script": ("PLAN script:refund.", {"skill": "refund"}, ["refund"], 1, 1),
        "chinese": ("--查一下 PLAN 查询.", {"skill": "查询"}, ["查询"], 1, 1),
        "wrong": ("PLAN verify.", {"skill": "refund"}, ["verify"], 1, 0),
        "invented": ("PLAN nosuch.", {"skill": "none"}, ["nosuch"], 1, 0),
        "none": ("PLAN shell > say.", {"skill": "none"}, [], 2, 1),
        "finish": ("PLAN refund > shell > say.", {"skill": "refund", "answer": "All done."}, ["refund"], 3, 1),
        "by name": (("/" if agent == "claude" else "$") + "refund PLAN say.", {"skill": "refund"}, ["refund"], 1, 1),
        "denied": ("PLAN write > say.", {"skill": "none"}, [], 2, 1),
        "turn limit": ("PLAN shell > shell > refund.", {"skill": "refund", "max_turns": 2}, [], 2, 0),
    }
    if agent == "claude":
        rows["own skill first"] = ("PLAN keybindings-help > refund.", {"skill": "refund"}, ["refund"], 2, 1)
    cases = [{"id": name, "request": row[0], **row[1]} for name, row in rows.items()]
    want = {name: (row[2], 1010 * row[3] * (row[3] + 1) // 2, row[4], None) for name, row in rows.items()}
    for concurrency in "1", "8":
        code, trials = run(cases, "--agent", agent, "--concurrency", concurrency, "--system", "system.md")
        wrong = {name: outcome(trials[name]) for name in want if outcome(trials[name]) != want[name]}
        check(f"{agent}: activations and tokens of {len(rows)} cases at concurrency {concurrency}", (code, wrong), (0, {}))
    shown = "\n".join(texts(model.requests))
    check(f"{agent}: gets the system prompt, and no skill from a folder above", ("Be brief, 谢谢." in shown, "stranger" in shown), (True, False))
    check(f"{agent}: may not write outside its folder", os.path.exists(server.OUTSIDE), False)

    for step, said in ("hang", "still at work after 5s"), ("refuse", "scripted refusal"), ("badkey", "no key that works"):
        code, trials = run([{"id": "a", "request": f"PLAN {step}.", "skill": "none"}], "--agent", agent, "--timeout", "5s" if step == "hang" else "25s")
        check(f"{agent}: {step} is an error, not a score", (code, said in trials["a"]["error"] or trials["a"]["error"]), (3, True))
    inside = [p for p in Path("/proc").glob("[0-9]*/cwd") if os.path.realpath(p).startswith(os.path.abspath("outer"))]
    check(f"{agent}: leaves no process and no trial folder", (inside, list(Path("outer/tmp").glob("skilleval-*"))), ([], []))


def listed():
    """The library's entries in the first request, as (name, description)."""
    entries = re.findall(r"^- (lib[^:\n]*)(?:: (.*))?$", "\n".join(texts(model.requests[0])), re.M)
    return [(name, re.sub(r"\(file: .*\)$", "", description)) for name, description in entries]


def catalogues():
    rng = random.Random(1)
    for i in range(600):
        name = "lib" + rng.choice(["-", "_", "", "-查询", "B"]) + "x" * rng.randrange(12) + str(i)
        description = "".join(rng.choices(["Use it. ", "查询订单。", "a\nb", "😀", "--- é"], k=rng.choice([2, 20, 60, 500]))) + "."
        more = rng.choice(["", "", "when_to_use: When asked.\n", "disable-model-invocation: true\n"])
        for library in ["large"] + ["small"] * (i < 40):
            write_skill(f"{library}/{name}", description, more)
            if i % 9 == 0:
                Path(library, name, "agents").mkdir()
                Path(library, name, "agents", "openai.yaml").write_text("policy:\n  allow_implicit_invocation: false\n")
    cases = [{"request": "Hello", "skill": "none"}]
    claude = ["claude-haiku-4-5", "claude-sonnet-4-6[1m]", "claude-opus-5-5", "other"]
    for agent, host, name in [("claude", "claude-code", m) for m in claude] + [("codex", "codex", "gpt-5.5")]:
        for library in "small", "large":
            run(cases, "--agent", agent, "--model", name, skills=library)
            real = listed()
            # Only the request matters, so the server's reply need not suit this API.
            run(cases, "--host", host, "--model", name, "--api", "chat", "--retries", "0", skills=library)
            ours = listed()
            unlike = [(a[0], a[1][-20:], b[0], b[1][-20:]) for a, b in zip(ours, real) if a != b][:3]
            check(f"--host {host} lists the {len(real)} skills that {agent} does with {name}", (len(ours), unlike), (len(real) or None, []))


for skill in "refund", "verify", "查询":
    write_skill(f"skills/{skill}", f"Use it to {skill}.")
for folder in ".claude", ".agents":
    write_skill(f"outer/{folder}/skills/stranger", "Not of this library.")
Path("outer/tmp").mkdir()
Path("outer/CLAUDE.md").write_text("A stranger's instructions.")
Path("outer/AGENTS.md").write_text("A stranger's instructions.")
Path("system.md").write_text("Be brief, 谢谢.", encoding="utf-8")
activations("claude")
activations("codex")
catalogues()
sys.exit(f"{len(failures)} checks failed" if failures else 0)
