"""The benchmark's work in Inspect: one call a case, with the tool calls scored and not run."""
import json

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import get_model
from inspect_ai.scorer import Score, accuracy, scorer
from inspect_ai.solver import solver
from inspect_ai.tool import ToolInfo

with open("tools.json") as f:
    tools = [ToolInfo(**tool["function"]) for tool in json.load(f)]
with open("cases.jsonl") as f:
    cases = [json.loads(line)["vars"] for line in f]


@solver
def choose():
    async def solve(state, generate):
        state.output = await get_model().generate(state.messages, tools=tools)
        return state

    return solve


@scorer(metrics=[accuracy()])
def right_call():
    async def score(state, target):
        call = state.output.message.tool_calls[0]
        return Score(value=int(call.function == state.metadata["tool"] and call.arguments["id"] == state.metadata["id"]))

    return score


task = Task(dataset=[Sample(input=c["request"], metadata=c) for c in cases], solver=choose(), scorer=right_call())
log = eval(task, model="openai/gpt-4o-mini", model_args={"responses_api": False}, max_connections=32, display="none")[0]
print("accuracy", log.results.scores[0].metrics["accuracy"].value)
