import pytest

from runguard.config import Layers
from runguard.engine.backtest import rejudge
from tests.support.recording import Recording

NEWS = "Refunds are paid within thirty days to the original card, once the parcel has reached our warehouse."


def test_a_loop_is_steered_and_then_stopped():
    session = Recording()
    session.loop()
    assert [verdict.action for verdict in session.verdicts] == ["steer", "stop"]
    message = session.recorder.take_steering()
    assert "search" in message
    assert "refund policy" in message
    assert session.recorder.take_steering() is None


def test_a_stop_is_latched_and_refusals_are_not_new_trips():
    session = Recording()
    stop = session.loop()
    assert [session.admit("model"), session.admit("tool"), session.admit("handoff")] == [stop] * 3
    assert session.stops == [stop]
    assert sum(entry.refused for entry in session.entries) == 3


def test_a_probe_with_progress_closes_the_circuit():
    session = Recording()
    session.loop()
    session.at = 59
    assert session.admit("model") is not None
    session.at = 60
    assert session.run("model", model="gpt-4o", text="Let me try another way.") is None
    assert session.circuit == "half_open"
    session.search("parcel returns", NEWS)
    assert [entry.circuit for entry in session.entries if entry.circuit] == ["open", "half_open", "closed"]


@pytest.mark.parametrize(
    ("fields", "waits"),
    [
        ({}, [60, 120, 240, 480, 900, 900]),
        ({"reset_timeout_s": 10}, [10, 20, 40]),
        ({"backoff_multiplier": 3}, [60, 180, 540]),
        ({"max_cooldown_s": 100}, [60, 100, 100]),
    ],
)
def test_fruitless_probes_back_off(fields, waits):
    session = Recording(**fields)
    session.loop()
    for wait in waits:
        session.at += wait - 1
        assert session.search() is not None
        session.at += 1
        assert session.search() is None
        assert session.circuit == "open"


@pytest.mark.parametrize("across_turns", [False, True])
def test_a_user_turn_forgives_a_loop_unless_judged_across_turns(across_turns):
    session = Recording(across_turns=across_turns)
    session.loop()
    session.observe("user", text="Please try once more.")
    assert (session.search() is not None) == across_turns


def test_a_user_turn_drops_steering_that_was_never_delivered():
    session = Recording()
    session.loop()
    session.observe("user", text="Something else, please.")
    assert session.recorder.take_steering() is None


def test_nothing_but_a_higher_cap_clears_a_cap():
    session = Recording(max_tool_calls=1)
    session.search()
    assert session.search().reason == "step_limit"
    session.observe("user", text="Go on.")
    session.recorder.obey(1, "continue", 0)
    session.at = 10_000
    assert session.admit("model").reason == "step_limit"
    assert len(session.stops) == 1
    session.recorder.configure(Layers(code={"max_tool_calls": 2}), 0)
    assert session.search() is None


def test_shadow_records_and_neither_steers_nor_refuses():
    session = Recording(mode="shadow")
    session.loop()
    assert [session.search() for _ in range(20)] == [None] * 20
    assert [(verdict.action, verdict.shadow) for verdict in session.verdicts] == [("steer", True), ("stop", True)]
    assert session.recorder.take_steering() is None


def test_a_change_of_mode_reaches_a_running_loop():
    session = Recording(mode="shadow")
    session.loop()
    session.recorder.configure(Layers(), 0)
    assert not session.loop().shadow
    assert session.search() is not None
    session.recorder.configure(Layers(dashboard={"mode": "shadow"}), 0)
    assert session.search() is None


def test_off_only_keeps_history():
    session = Recording(mode="off", max_tool_calls=1)
    assert [session.search() for _ in range(20)] == [None] * 20
    assert not session.verdicts


@pytest.mark.parametrize(
    ("response", "actions"),
    [("escalate", {"steer", "stop"}), ("stop", {"stop"}), ("steer", {"steer"}), ("log", {"log"}), ("off", set())],
)
def test_the_action_of_a_failure_mode_can_be_changed(response, actions):
    session = Recording(actions={"tool_spiral": response})
    refusals = [session.search() for _ in range(20)]
    assert {verdict.action for verdict in session.verdicts} == actions
    assert len(session.verdicts) <= 2
    assert any(refusals) == ("stop" in actions)


@pytest.mark.parametrize(
    ("layer", "passed", "calls"),
    [("dashboard", "session", 2), ("project", "session", 2), ("code", "session", 3), ("dashboard", "code", 3)],
)
def test_only_code_can_switch_off_a_cap_that_a_session_passed(layer, passed, calls):
    session = Recording(Layers(**{passed: {"max_tool_calls": 2}, layer: {"actions": {"step_limit": "log"}}}))
    assert [session.admit("tool") for _ in range(3)].count(None) == calls


@pytest.mark.parametrize("mode", ["enforce", "shadow", "off"])
def test_a_pause_acts_in_every_mode_until_it_is_lifted(mode):
    session = Recording(Layers(code={"mode": mode}, paused=True))
    assert [session.search().reason for _ in range(3)] == ["paused"] * 3
    assert len(session.verdicts) == 1
    session.recorder.configure(Layers(code={"mode": mode}), 0)
    assert session.search() is None


def test_an_operator_stops_a_session_and_lets_it_continue():
    session = Recording()
    session.recorder.obey(1, "stop", 0)
    session.observe("user", text="Hello?")
    assert session.search().reason == "paused"
    session.recorder.obey(2, "continue", 0)
    session.loop()
    session.recorder.obey(2, "continue", 0)
    assert session.search() is not None
    session.recorder.obey(3, "continue", 0)
    assert session.search() is None


def test_before_the_server_has_answered_only_limits_set_in_code_stop_a_run():
    session = Recording(Layers(code={"max_tool_calls": 12}, unconfirmed=True))
    refusals = [session.search() for _ in range(13)]
    assert [trip and trip.reason for trip in refusals] == [None] * 12 + ["step_limit"]
    assert [(stop.reason, stop.shadow) for stop in session.stops] == [("tool_spiral", True), ("step_limit", False)]
    assert not Recording(Layers(code={"mode": "enforce"}, unconfirmed=True)).loop().shadow


def test_a_stopped_run_gets_one_closing_call_but_a_paused_one_none():
    session = Recording()
    session.loop()
    assert session.admit("model", closing=True) is None
    assert session.admit("model", closing=True) is not None
    assert Recording(Layers(paused=True)).admit("model", closing=True) is not None


def test_the_journal_alone_reproduces_every_verdict():
    session = Recording(capture="none", max_tool_calls=20)
    session.loop()
    session.at = 60
    session.search()
    session.recorder.obey(1, "continue", 0)
    session.recorder.configure(Layers(code={"capture": "none", "max_tool_calls": 9}), 0)
    for _ in range(5):
        session.admit("tool")
    assert len(session.stops) == 3
    assert [verdict for _, verdict in rejudge(entry.event for entry in session.entries)] == session.verdicts
    assert not any(entry.text or entry.args or "refund" in (entry.steering or "") for entry in session.entries)
