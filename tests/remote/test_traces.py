import json
import random
import time

import pytest
from google.rpc.status_pb2 import Status

from dashboard.control import config
from dashboard.history.agents import OTHER_AGENTS, TooManyAgents, agent_named
from dashboard.history.deletion import delete_sessions
from dashboard.history.models import Agent, Rollup, Session, Trip
from dashboard.remote.models import Arrival, JudgedTrace, TracedSession
from dashboard.remote.traces import expiry, inbox, round
from dashboard.remote.traces.lease import leased
from dashboard.sealing import unseal
from runguard.recorder import SessionState
from tests.remote.conftest import Remote, stored_steps
from tests.support.recount import assert_books_balance
from tests.support.spans import agent, chat, export, loop, span, tool


@pytest.fixture
def send(remote):
    def send(spans, after_s=60):
        response = remote.post("/v1/traces", export(spans))
        assert response.status == 200, response.body
        inbox.judge_settled(time.time() + after_s)
        return json.loads(response.body)

    return send


def summary():
    assert_books_balance()
    sessions = Session.objects.values_list("agent__name", "external_id", "steps", "input_tokens")
    booked = sum(Rollup.objects.filter(width=86_400).values_list("input_tokens", flat=True))
    trips = Trip.objects.order_by("step").values_list("action", "reason", "step", "shadow")
    return list(sessions), booked, sum(Agent.objects.values_list("steps", flat=True)), list(trips)


LOOP = loop(gen_ai__conversation__id="ticket-7")
JUDGED = (
    [("researcher", "ticket-7", 16, 800)],
    800,
    16,
    [("steer", "tool_spiral", 7, True), ("stop", "tool_spiral", 11, True)],
)


@pytest.fixture(autouse=True)
def thresholds(project):
    config.save(project, None, {"spiral_min_repeats": 4}, author="test")


def test_a_loop_is_judged_in_shadow_and_a_resend_changes_nothing(send):
    assert send(LOOP) == {}
    assert summary() == JUDGED
    send(LOOP + LOOP)
    assert (summary(), Arrival.objects.count()) == (JUDGED, 0)


def test_a_deleted_session_does_not_come_back_with_its_conversations_next_span(send):
    send(LOOP)
    delete_sessions(Session.objects.all())
    assert [bytes(row.spans) for row in JudgedTrace.objects.all()] == [b""]
    send([*LOOP, chat(1, trace=2, start=30, gen_ai__conversation__id="ticket-7", gen_ai__agent__name="researcher")])
    assert summary() == ([("researcher", "ticket-7", 1, 100)], 100, 1, [])


@pytest.mark.parametrize("seed", range(4))
def test_spans_in_any_order_and_at_any_pace_give_the_same_history(send, seed):
    spans = random.Random(seed).sample(LOOP, len(LOOP)) if seed else LOOP
    for at in range(0, len(spans), 3):
        send(spans[at : at + 3])
    assert summary() == JUDGED


def test_a_trace_waits_until_it_settles_but_a_runaways_does_not_wait_for_ever(send):
    send(LOOP[:4], after_s=inbox.QUIET_AFTER_ROOT_S)
    assert (Session.objects.count(), Arrival.objects.count()) == (0, 1)
    Arrival.objects.update(time=time.time() - inbox.LONGEST_WAIT_S)
    send(LOOP[4:6], after_s=0)
    assert Session.objects.values_list("agent__name", "steps").get() == ("shop", 6)


def test_a_trip_keeps_its_row_when_more_spans_come(send):
    send([*LOOP[1:13], LOOP[-1]])
    first = set(Trip.objects.values_list("pk", flat=True))
    send(LOOP[13:])
    assert first and first == set(Trip.objects.values_list("pk", flat=True))


def test_a_span_that_comes_after_its_traces_root_is_judged_with_the_rest(send):
    *calls, root = loop()
    send([*calls[:6], root])
    assert bytes(TracedSession.objects.get().state) == b""
    send(calls[6:10])
    send(calls[10:])
    assert summary() == ([("researcher", root["traceId"], 16, 800)], *JUDGED[1:])


def test_without_capture_a_whole_trace_leaves_no_text_once_it_is_judged(send, project):
    config.patch(project, None, {"capture": "none"}, author="test")
    send(loop())
    send(loop())
    assert summary()[1:] == JUDGED[1:]
    assert (Arrival.objects.count(), bytes(JudgedTrace.objects.get().spans)) == (0, b"")
    assert not any(entry.text or entry.args for entry in stored_steps())


@pytest.mark.parametrize(("spans", "waits"), [(LOOP, True), (loop(), False)], ids=["a conversation", "a whole trace"])
def test_the_engines_state_holds_text_only_while_the_spans_do(send, project, spans, waits):
    config.patch(project, None, {"capture": "none"}, author="test")
    send(spans)
    calls = unseal(TracedSession.objects.get().state, SessionState).assessor.tools.calls
    assert calls and any(call.result.text or call.arguments.unread for call in calls) == waits
    expiry.forget_expired(time.time() + 2 * expiry.SPANS_KEPT_WITHOUT_CAPTURE_S)
    assert not TracedSession.objects.exists()


def test_exporters_are_told_to_wait_while_no_worker_judges(remote, other_project, monkeypatch):
    monkeypatch.setattr(inbox, "MOST_WAITING", 2)
    assert [remote.post("/v1/traces", export([own])).status for own in LOOP[:3]] == [200] * 3
    Arrival.objects.update(time=time.time() - 2 * inbox.MOST_BEHIND_S)
    assert (remote.post("/v1/traces", export(LOOP)).status, Arrival.objects.count()) == (503, 3)
    assert Remote(other_project).post("/v1/traces", export(LOOP)).status == 200


def test_neither_the_dashboard_nor_a_pause_makes_a_trip_real(send, project):
    researcher = agent_named(project, "researcher")
    config.save(project, researcher, {"mode": "enforce"}, author="test")
    config.pause(researcher, "test")
    send(LOOP)
    assert summary() == JUDGED


def test_once_spans_expire_only_their_ids_stay_and_late_ones_are_added(send):
    send(LOOP[1:])
    expiry.forget_expired(time.time() + expiry.SPANS_KEPT_S + 60)
    assert (bytes(JudgedTrace.objects.get().spans), TracedSession.objects.count()) == (b"", 0)
    send(LOOP)
    assert summary()[:3] == JUDGED[:3]
    expiry.forget_expired(time.time() + 2 * expiry.IDS_KEPT_S)
    expiry.forget_expired(time.time() + 4 * expiry.IDS_KEPT_S)
    assert (JudgedTrace.objects.count(), Session.objects.get().steps) == (0, 16)


def test_an_endless_session_keeps_few_spans_and_is_still_judged_as_one(send, monkeypatch):
    monkeypatch.setattr(round, "MOST_KEPT_SPANS", 3)
    for at in range(0, len(LOOP), 2):
        send(LOOP[max(at - 1, 0) : at + 2])
    assert summary() == ([("shop", LOOP[0]["traceId"], 16, 800)], *JUDGED[1:])
    assert len(bytes(JudgedTrace.objects.get().retired)) >= 14 * 8


def test_traces_never_rewrite_steps_that_came_another_way(send, remote):
    remote.record(app_id="researcher", session_id="ticket-7")
    send(LOOP[2:])
    send(LOOP[:2])
    assert Session.objects.get().steps == 17


def test_statements_do_not_grow_with_traces(send, django_assert_max_num_queries):
    send(loop(1))
    with django_assert_max_num_queries(45):
        send([span for trace in range(2, 60) for span in loop(1, trace)])
    assert Session.objects.count() == 59


def test_projects_share_no_trace(send, other_project):
    Remote(other_project).post("/v1/traces", export(LOOP[:2]))
    send(LOOP)
    assert sorted(Session.objects.values_list("project__name", "steps")) == [("Acme", 16), ("Other", 2)]


def test_the_spans_of_an_agent_past_the_limit_are_kept(send, project, settings):
    settings.MAX_AGENTS_PER_PROJECT = 1
    agent_named(project, "first")
    send(LOOP[:5])
    send(LOOP[5:])
    assert summary() == ([(OTHER_AGENTS, "ticket-7", 16, 800)], *JUDGED[1:])
    assert Session.objects.get().labels == {"agent": "researcher"}


def test_spans_wait_if_the_last_place_for_an_agent_is_taken_while_they_are_judged(send, remote, project, settings):
    settings.MAX_AGENTS_PER_PROJECT = 1
    remote.post("/v1/traces", export(LOOP))
    judged = round.Round(project, list(Arrival.objects.values_list("pk", flat=True)))
    agent_named(project, "quicker")
    with pytest.raises(TooManyAgents):
        judged.commit(lambda: None)
    send([])
    assert summary()[0] == [(OTHER_AGENTS, "ticket-7", 16, 800)]


def test_only_the_worker_with_the_lease_judges(send, project):
    with leased(project.pk):
        send(LOOP)
        assert Session.objects.count() == 0
    send([])
    assert summary() == JUDGED


def test_odd_text_is_stored_and_a_span_without_ids_is_reported(send):
    answer = send([tool(2, result="nul \0 half \ud83d"), chat(3) | {"traceId": "00" * 16}, chat(4) | {"spanId": "?"}])
    assert answer["partialSuccess"]["rejectedSpans"] == "2"
    assert [entry.text for entry in stored_steps()] == ["nul \ufffd half ?"]


def test_spans_of_other_work_make_no_agent(send):
    send([span(1, http__method="GET"), agent(2, "idle", parent=1)])
    assert (Agent.objects.count(), Arrival.objects.count()) == (0, 0)


def test_errors_come_in_the_requests_encoding(remote):
    response = remote.post("/v1/traces", b"\xff\xff", {"Content-Type": "application/x-protobuf"})
    assert (response.status, response.content_type) == (400, "application/x-protobuf")
    assert "not an OTLP export request" in Status.FromString(response.body).message
    response = remote.post("/v1/traces", {"resourceSpans": 5}, {"Content-Type": "application/json; charset=utf-8"})
    assert (response.status, "resourceSpans" in json.loads(response.body)["message"]) == (400, True)
    assert remote.post("/v1/traces", {}, {"Content-Type": "text/plain"}).status == 415
