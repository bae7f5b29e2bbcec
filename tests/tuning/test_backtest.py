import json
import subprocess
import sys

import msgspec
import pytest

from dashboard.control import config
from dashboard.history.journal import recorded
from dashboard.pages.marks import mark_trip
from dashboard.tuning.backtests.running import Backtest
from dashboard.tuning.scope import Scope
from tests.engine.healthy_runs import NEED_TIMES
from tests.engine.stuck_runs import STUCK
from tests.support.stored import healthy, looping, store_entries, store_run

RUNS = {name: steps for name, (steps, *_) in STUCK.items()} | NEED_TIMES | {"errands": healthy(30)}
EDITS = [
    {"preset": "strict"},
    {"preset": "cautious"},
    {"require_progress_check": False, "spiral_similarity": 0.9},
    {"max_tool_calls": 5, "budget_usd": 0.02},
    {"actions": {"tool_spiral": "log", "failure_storm": "stop"}, "tools": {"s*": {"exempt": True}}},
]


def result_of(scope, **values):
    progress = Backtest(scope, values).start()
    assert progress.done
    return progress.result


def ids(cases):
    return [case.id for case in cases.sessions]


@pytest.mark.parametrize("capture", ["text", "none"])
@pytest.mark.parametrize("mode", ["enforce", "shadow"])
def test_the_config_that_was_live_reproduces_every_recorded_verdict(project, agent, scope, capture, mode):
    config.save(project, None, {"stall_limit": 5}, author="test")
    live = config.save(project, agent, {"spiral_min_repeats": 3, "mode": mode}, author="test").values
    sessions = [store_run(project, steps, capture=capture, max_tool_calls=25) for steps in RUNS.values()]

    backtest = Backtest(scope(), live)
    for session in sessions:
        trips = [trip.verdict for trip in session.trips.order_by("position")]
        until_stop = next((at for at, verdict in enumerate(trips, 1) if verdict.action == "stop"), None)
        assert backtest.judge(session, recorded(session)).verdicts == trips[:until_stop]
    result = backtest.start().result
    stopped = sum(bool(session.stops or session.shadow_stops) for session in sessions)
    assert result.stopped_before == result.stopped_after == stopped >= len(STUCK)
    assert result.shadow_before == result.shadow_after == (stopped if mode == "shadow" else 0)
    assert not any((result.newly_stopped.count, result.stopped_sooner.count, result.stopped_later.count))


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: "+".join(edit))
def test_a_backtest_of_an_edit_equals_replay_with_that_edit(project, scope, tmp_path, edit):
    sessions = {name: store_run(project, steps, mode="shadow", capture="none") for name, steps in RUNS.items()}
    runs = tmp_path / "runs.jsonl"
    runs.write_bytes(b"\n".join(msgspec.json.encode({"id": name, "steps": steps}) for name, steps in RUNS.items()))
    options = [f"--set={name}={value if isinstance(value, str) else json.dumps(value)}" for name, value in edit.items()]
    replay = [sys.executable, "-c", "from runguard.cli import main; main()", "replay", "--json", *options, runs]
    replayed = [json.loads(line) for line in subprocess.check_output(replay).splitlines()]

    def verdicts(values, session):
        found = Backtest(scope(), values).judge(session, recorded(session)).verdicts
        return [{"step": verdict.step, "action": verdict.action, "reason": verdict.reason} for verdict in found]

    backtested = [{"id": name, "verdicts": verdicts(edit, session)} for name, session in sessions.items()]
    assert backtested == replayed
    assert backtested != [{"id": name, "verdicts": verdicts({}, session)} for name, session in sessions.items()]


def test_it_lists_what_would_newly_stop_with_the_spend_after_the_stop(project, scope):
    store_run(project, healthy(2, usd=0.25))
    dear = store_run(project, healthy(10, usd=0.25))

    result = result_of(scope(), budget_usd=1.0)

    assert (result.sessions, result.steps, result.stopped_before, result.stopped_after) == (2, 24, 0, 1)
    (case,) = result.newly_stopped.sessions
    assert (case.id, case.after.reason, case.cut_usd, result.cut_usd) == (dear.pk, "budget_exceeded", 1.5, 1.5)


def test_a_stopped_session_that_would_pass_is_known_to_be_cut_short(project, scope):
    cut, whole = store_run(project, looping()), store_run(project, looping(), mode="shadow")

    result = result_of(scope(), tools={"search": {"exempt": True}})

    assert {case.id: case.cut_short for case in result.no_longer_stopped.sessions} == {cut.pk: True, whole.pk: False}
    assert (result.stopped_before, result.shadow_before, result.stopped_after, result.cut_usd) == (2, 1, 0, 0)


def test_enforcing_tells_shadow_stops_apart_and_counts_what_they_went_on_to_spend(project, scope):
    session = store_run(project, looping(20), mode="shadow")
    spent_by_then = session.trips.get(action="stop").cost_usd

    result = result_of(scope(), mode="enforce")

    assert (result.stopped_before, result.shadow_before, result.stopped_after, result.shadow_after) == (1, 1, 1, 0)
    assert ids(result.newly_enforced) == [session.pk]
    assert result.cut_usd == pytest.approx(session.cost_usd - spent_by_then)


def test_a_stop_that_moves_cuts_only_what_was_spent_before_the_real_one(project, scope):
    session = store_run(project, looping(usd=1))

    result = result_of(scope(), budget_usd=2)

    assert ids(result.stopped_sooner) == [session.pk]
    assert result.cut_usd == session.cost_usd - 2


def test_marks_say_whether_an_edit_mends_wrong_trips_and_keeps_right_ones(project, admin, scope):
    wrong, right = store_run(project, looping(tool="job_status")), store_run(project, looping())
    mark_trip(wrong.trips.get(action="stop"), "wrong", admin)
    mark_trip(right.trips.get(action="stop"), "right", admin)

    narrow = result_of(scope(), tools={"job_status": {"exempt": True}})
    wide, idle = result_of(scope(), mode="off"), result_of(scope())

    assert (ids(narrow.wrong_passing), ids(narrow.right_still_tripping)) == ([wrong.pk], [right.pk])
    assert ids(wide.right_passing) == [right.pk]
    assert ids(idle.wrong_still_tripping) == [wrong.pk]

    config.save(project, wrong.agent, {"tools": {"search": {"exempt": True}}}, author="test")
    later = result_of(scope(), mode="off")
    assert (later.wrong_passing.by_this_edit, later.right_passing.by_earlier_edits) == (1, 1)


def test_a_change_that_an_earlier_edit_made_is_told_apart(project, agent, scope):
    store_run(project, healthy(8))
    store_run(project, healthy(4))
    config.save(project, agent, {"max_tool_calls": 6}, author="test")

    result = result_of(scope(), max_tool_calls=3)
    same = result_of(scope(), max_tool_calls=6, budget_usd=100)

    assert [case.earlier_edit for case in result.newly_stopped.sessions] == [False, False]
    assert [case.earlier_edit for case in same.newly_stopped.sessions] == [True]


def test_an_earlier_edit_of_the_same_field_is_told_apart(project, agent, scope):
    config.save(project, agent, {"max_tool_calls": 3}, author="test")
    store_run(project, healthy(8))
    config.save(project, agent, {"max_tool_calls": 10}, author="test")
    (case,) = result_of(scope(), max_tool_calls=20).no_longer_stopped.sessions
    assert case.earlier_edit


def test_an_edit_is_not_blamed_for_a_stop_that_older_rules_missed(project, scope):
    entries = recorded(store_run(project, looping(), agent="other", mode="shadow"))
    store_entries(project, [msgspec.structs.replace(entry, verdict=None, circuit=None) for entry in entries])

    (case,) = result_of(scope(), budget_usd=100).newly_stopped.sessions

    assert case.earlier_edit


def test_the_defaults_are_backtested_on_every_agent_beneath_its_own_layers(project, other_project, agent):
    config.save(project, agent, {"max_tool_calls": 50}, author="test")
    store_run(project, healthy(8))
    store_run(project, healthy(8), agent="coded", max_tool_calls=50)
    plain = store_run(project, healthy(8), agent="plain")
    store_run(other_project, healthy(8), agent="plain")

    result = result_of(Scope(project), max_tool_calls=3)

    assert (result.sessions, ids(result.newly_stopped)) == (3, [plain.pk])


def test_a_cap_given_to_one_session_is_not_loosened(project, scope):
    store_run(project, healthy(8), session={"max_tool_calls": 3})
    assert result_of(scope(), max_tool_calls=100).stopped_after == 1


def test_a_pause_is_no_doing_of_the_config(project, agent, scope):
    config.pause(agent, "test")
    assert store_run(project, healthy()).trips.get().reason == "paused"

    result = result_of(scope())

    assert (result.stopped_before, result.stopped_after) == (0, 0)


def test_fields_that_history_cannot_show_are_named(scope):
    result = result_of(scope(), budget_usd=1, on_stop="answer", tools={"search": {"price_usd": 1, "exempt": True}})
    assert result.not_backtested == ["on_stop", "tools.search.price_usd"]
