"""Whatever value stands anywhere in a request, the answer is a success or a clear refusal."""

import json
import logging
import time

import pytest

from dashboard.remote.models import Arrival
from dashboard.remote.traces import inbox
from tests.support.mutations import mutations
from tests.support.spans import agent, chat, export, tool

CALLER = {"app_id": "a", "session_id": "s", "depth": 1, "parent": "p", "labels": {"tenant": "t"}}
CALL = CALLER | {"tool_name": "search", "tool_args": {"q": "x"}, "call_id": "c"}
MODEL = {
    "type": "model",
    "model": "gpt-4o",
    "provider": "p",
    "input_tokens": 5,
    "cost_usd": 1,
    "duration": 1,
    "text": "t",
}
STEPS = CALLER | {
    "request_id": None,
    "config": {"budget_usd": 900, "tools": {"search": {"price_usd": 1}}},
    "steps": [MODEL, {"type": "tool", "name": "search", "args": {}, "result": "r", "call_id": "c", "depth": 1}],
    "next": [
        {"type": "handoff", "agent": "a", "to": "b", "depth": 1, "text": "t"},
        {"type": "model", "input_chars": 5},
    ],
    "tools": ["search"],
}


@pytest.mark.parametrize(
    ("path", "body"),
    [("/v1/check", CALL), ("/v1/record", CALL | {"result": "r", "success": True}), ("/v1/steps", STEPS)],
    ids=["check", "record", "steps"],
)
def test_remote_calls(remote, path, body):
    assert {remote.post(path, odd).status for odd in mutations(body)} - {409} == {200, 400}


def test_spans(remote, caplog):
    messages = [{"role": "user", "parts": [{"type": "text", "content": "Hi"}]}]
    request = export([agent(1, "a"), chat(2, parent=1, gen_ai__input__messages=messages), tool(3, parent=1)])
    statuses = set()
    for number, odd in enumerate(mutations(request), 1):
        own_trace = json.dumps(odd).replace(f"{1:032x}", f"{number:032x}")
        statuses.add(remote.post("/v1/traces", own_trace.encode()).status)
    inbox.judge_settled(time.time() + 60)
    assert (statuses, Arrival.objects.count()) == ({200, 400}, 0)
    assert [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR] == []
