import json

import pytest
from django.apps import apps

from dashboard.control import config, orders
from dashboard.history.agents import agent_named
from dashboard.history.journal import recorded
from dashboard.history.models import Session, Trip
from dashboard.remote import states
from dashboard.remote.models import CallMemory
from dashboard.sealing import unseal
from runguard.engine.backtest import rejudge
from tests.remote.conftest import Remote, stored_steps


@pytest.fixture
def configure(project):
    return lambda **values: config.save(project, agent_named(project, "shop"), values, author="test")


def spiral(remote, **fields):
    """The numbers of the calls whose record brought steering, and the refusal."""
    steered = []
    for number in range(1, 20):
        status, answer = remote.check(**fields)
        if status != 200:
            return steered, number, status, answer["reason"]
        assert answer == {"steer": None}
        if remote.record(**fields)[1]["steer"]:
            steered.append(number)
    return steered, None, 200, None


@pytest.mark.parametrize("fields", [{}, {"call_id": "the same for every call"}])
def test_a_loop_is_steered_and_then_refused(remote, configure, fields):
    configure(spiral_min_repeats=4)
    assert spiral(remote, **fields) == ([4], 7, 409, "tool_spiral")
    assert remote.check()[0] == 409
    assert remote.check(session_id="another")[0] == 200
    assert list(Trip.objects.order_by("pk").values_list("action", "refusals")) == [("steer", 0), ("stop", 2)]


def test_another_process_reaches_the_same_verdicts_from_the_stored_state(remote, configure, monkeypatch):
    monkeypatch.setattr(states, "REMEMBERED", 0)
    monkeypatch.setattr(states, "_recent", {})
    configure(spiral_min_repeats=4)
    assert spiral(remote) == ([4], 7, 409, "tool_spiral")


def test_history_is_enough_to_reach_the_same_verdicts(remote):
    spiral(remote)
    journal = recorded(Session.objects.get())
    verdicts = [entry.verdict for entry in journal if entry.verdict]
    assert verdicts and [verdict for _, verdict in rejudge(entry.event for entry in journal)] == verdicts


def test_projects_share_no_session(remote, other_project):
    spiral(remote)
    assert Remote(other_project).check()[0] == 200


@pytest.mark.parametrize("result", [{"a": [1, None, 2**70]}, None, "nul \0 and half \ud83d", 1.5, "é" * 50_000])
def test_a_record_needs_no_check_and_returns_its_result_unchanged(remote, result):
    assert remote.record(result, tool_name="odd \0 \udc00") == (200, {"result": result, "steer": None})
    assert len(stored_steps()) == 1


def test_a_configured_truncation_changes_the_result(remote, configure):
    configure(max_single_result_tokens=2)
    assert remote.record("x" * 20)[1]["result"] == "xxxxxxxx\n[truncated by RunGuard: 12 more characters]"


def pairs():
    return [(json.loads(entry.args)["n"], entry.text) for entry in stored_steps()]


def test_parallel_calls_are_paired_by_id_or_else_in_order(remote):
    for n in "abc":
        remote.check(tool_args={"n": n}, call_id=n)
    for n in "cab":
        remote.record(n, call_id=n)
    for n in "de":
        remote.check(tool_args={"n": n})
    for n in "de":
        remote.record(n)
    assert pairs() == [(n, n) for n in "cabde"]


def test_a_check_that_is_never_recorded_does_not_shift_all_later_arguments(remote):
    remote.check(tool_args={"n": "abandoned"})
    for n in "abc":
        remote.check(tool_args={"n": n})
        remote.record(n)
    assert pairs()[1:] == [("b", "b"), ("c", "c")]


def test_requests_sent_again_count_once(remote, configure):
    configure(max_tool_calls=2)
    for call_id in "ab":
        assert [remote.check(call_id=call_id)[0] for _ in range(3)] == [200] * 3
        assert [remote.record(call_id=call_id)[0] for _ in range(3)] == [200] * 3
    assert len(stored_steps()) == 2
    assert remote.check(call_id="c")[1]["reason"] == "step_limit"


def test_without_capture_text_is_assessed_and_stored_nowhere(remote, configure):
    configure(capture="none")
    remote.check(tool_args={"query": "Acme, still open"}, tool_name="other")
    assert spiral(remote)[3] == "tool_spiral"
    assert not any(
        entry.args or entry.text or "Acme" in (entry.steering or "") for entry in recorded(Session.objects.get())
    )
    models = [model for app in ("remote", "history") for model in apps.get_app_config(app).get_models()]
    values = [value for model in models for row in model.objects.values_list() for value in row]
    values += [unseal(row.data, dict) for row in CallMemory.objects.all()]
    everything = repr([bytes(value) if isinstance(value, memoryview) else value for value in values]).lower()
    assert "acme" not in everything and "documents" not in everything


def test_without_capture_the_arguments_are_scored_all_the_same(remote, project):
    config.save(project, agent_named(project, "private"), {"capture": "none"}, author="test")
    for app_id in "shop", "private":
        for number, query in enumerate(["Acme revenue", "Acme revenue 2024", "revenue of Acme", "parrot food"]):
            call = {"app_id": app_id, "call_id": number}
            assert [remote.check(tool_args={"query": query}, **call)[0] for _ in range(2)] == [200, 200]
            remote.record(**call)
    kept, private = ([step.event.tool for step in stored_steps(agent__name=name)] for name in ("shop", "private"))
    assert kept == private and any(0 < scores.similarity < 1 for scores in kept)
    assert len(set(Session.objects.values_list("entries", flat=True))) == 1, "a check sent again counted once"


def test_secrets_are_scrubbed_from_history(remote):
    remote.check(tool_args={"password": "hunter2"})
    remote.record()
    assert stored_steps()[0].args == '{"password":"[scrubbed]"}'


def test_a_pause_and_an_operators_orders_are_obeyed(remote, project):
    remote.check()
    agent, session = agent_named(project, "shop"), Session.objects.get()
    config.pause(agent, "test")
    assert remote.check()[1]["reason"] == "paused"
    config.resume(agent, "test")
    assert remote.check()[0] == 200
    orders.give(session, "stop", "test")
    assert (remote.check()[1]["reason"], remote.check(session_id="another")[0]) == ("paused", 200)
    orders.give(session, "continue", "test")
    assert remote.check()[0] == 200


def test_the_daily_budget_starts_again_at_midnight(remote, configure, time_machine):
    time_machine.move_to("2026-03-10 23:59:59Z", tick=False)
    configure(daily_budget_usd=1.0, tools={"search": {"price_usd": 1}})
    remote.record()
    assert remote.check()[0] == remote.check(session_id="other")[0] == 409
    time_machine.shift(1)
    assert remote.check()[0] == remote.check(session_id="new")[0] == 200


def test_the_daily_budget_counts_all_sessions(remote, configure):
    configure(daily_budget_usd=1.0, tools={"search": {"price_usd": 0.5}})
    for session_id in "ab":
        assert remote.check(session_id=session_id)[0] == 200
        remote.record(session_id=session_id)
    assert remote.check(session_id="c")[1]["reason"] == "budget_exceeded"


@pytest.mark.parametrize(
    "at", [lambda depth: {"depth": depth}, lambda depth: {"headers": {"X-RG-Agent-Depth": str(depth)}}]
)
def test_the_depth_given_is_enforced(remote, configure, at):
    configure(max_depth=2)
    assert remote.check(**at(2))[0] == 200
    remote.record(headers={"X-RG-Parent-Session": "ticket%207"})
    assert Session.objects.values_list("depth", "parent", "steps").get() == (2, "ticket 7", 1)
    assert remote.check(**at(3))[1]["reason"] == "depth_exceeded"


def test_shadow_mode_refuses_nothing(remote, configure):
    configure(mode="shadow")
    assert spiral(remote) == ([], None, 200, None)
    assert Trip.objects.filter(action="stop", shadow=True).count() == 1


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"tool_name": None}, "tool_name"),
        ({"app_id": ""}, "app_id"),
        ({"session_id": "x" * 201}, "session_id"),
        ({"depth": -1}, "depth"),
        ({"headers": {"X-RG-Agent-Depth": "deep"}}, "X-RG-Agent-Depth"),
    ],
)
def test_a_bad_request_names_its_fault_and_stores_nothing(remote, fields, named):
    status, answer = remote.check(**fields)
    assert (status, named in answer["detail"], Session.objects.count()) == (400, True, 0)


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff\xfe\xfd", b"[" * 100_000], ids=lambda body: repr(body[:3]))
def test_a_body_that_is_no_request_is_refused(remote, body):
    assert remote.post("/v1/check", body).status == 400
