"""Whatever value stands anywhere in a request, the answer is a success or a clear refusal."""

import json
import logging
import time
from base64 import b64encode
from functools import partial
from itertools import count

import pytest
from django.db import transaction
from google.protobuf.json_format import ParseDict
from hypothesis import given
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from dashboard.history.models import Session
from dashboard.remote.models import Arrival
from dashboard.remote.traces import inbox
from tests.support.damage import damaged, seeded
from tests.support.mutations import mutations
from tests.support.recount import assert_books_balance
from tests.support.spans import agent, chat, export, span, tool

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
    assert statuses == {200, 400}
    judge_all(caplog)


def judge_all(caplog):
    inbox.judge_settled(time.time() + 60)
    assert [record.getMessage() for record in caplog.records if record.levelno >= logging.ERROR] == []
    assert not Arrival.objects.exists()


@seeded(60)
@given(requests=st.lists(damaged(STEPS, most=3), min_size=1, max_size=3))
def test_steps_damaged_in_several_places(remote, requests):
    assert {remote.post("/v1/steps", body).status for body in requests} <= {200, 400}


TRACES = count(1)
ANY_SPAN = st.fixed_dictionaries(
    {
        "make": st.sampled_from([chat, tool, span, partial(agent, called="a"), partial(agent, called="b")]),
        "parent": st.none() | st.integers(1, 8),
        "start": st.integers(0, 5),
        "end": st.integers(0, 5),
    },
    optional={"error": st.just("failed")},
)


@seeded(60)
@given(shapes=st.lists(ANY_SPAN, min_size=1, max_size=8), data=st.data())
def test_a_trace_of_any_shape_is_judged_the_same_however_it_arrives(remote, caplog, shapes, data):
    """Parents may be missing, or form a ring. Spans come in any order, and some twice."""

    def stored_after(requests):
        trace = next(TRACES)
        for numbers in requests:
            spans = []
            for number in numbers:
                details = dict(shapes[number])
                spans.append(details.pop("make")(number + 1, trace=trace, **details))
            assert remote.post("/v1/traces", export(spans)).status == 200
            judge_all(caplog)
        assert_books_balance()
        found = Session.objects.filter(external_id=f"{trace:032x}")
        return list(found.values_list("agent__name", "steps", "model_calls", "tool_calls", "input_tokens"))

    numbers = range(len(shapes))
    order = data.draw(st.permutations([*numbers, 0]))
    cut = data.draw(st.integers(0, len(order)))
    with transaction.atomic():
        assert stored_after([order[:cut], order[cut:]]) == stored_after([numbers])
        transaction.set_rollback(True)


def as_protobuf(request):
    for sent in request["resourceSpans"][0]["scopeSpans"][0]["spans"]:
        sent |= {name: b64encode(bytes.fromhex(id)).decode() for name, id in sent.items() if name.endswith("Id")}
    return ParseDict(request, ExportTraceServiceRequest()).SerializeToString()


@seeded(100)
@given(
    edits=st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), max_size=4),
    size=st.none() | st.integers(0, 600),
)
def test_damaged_protobuf(remote, caplog, edits, size):
    body = bytearray(as_protobuf(export([agent(1, "a"), chat(2, parent=1), tool(3, parent=1)])))
    for at, byte in edits:
        body[at % len(body)] = byte
    with transaction.atomic():
        response = remote.post("/v1/traces", bytes(body[:size]), {"Content-Type": "application/x-protobuf"})
        assert response.status in (200, 400)
        judge_all(caplog)
        transaction.set_rollback(True)
