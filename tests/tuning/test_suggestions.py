import pytest
from msgspec.structs import replace

from dashboard.control import config
from dashboard.history.journal import recorded
from dashboard.pages.marks import mark_trip
from dashboard.tuning.paths import flatten, nest
from dashboard.tuning.suggestions.budget import suggest_budget
from dashboard.tuning.suggestions.proposals import advise
from dashboard.tuning.suggestions.remedies import Search
from runguard.engine.events import Attempt, Configured
from tests.engine.stuck_runs import STUCK
from tests.support.stored import healthy, looping, store_entries, store_run


def stop_in(session):
    return session.trips.filter(action="stop").earliest("position")


def test_a_budget_is_twice_the_99th_percentile_of_sessions_that_were_not_stopped(project, scope):
    for cents in range(1, 20):
        store_run(project, healthy(1, usd=cents / 100))
    store_run(project, looping(usd=5))
    store_run(project, looping(usd=5), mode="shadow")
    store_run(project, healthy(1, usd=0))
    assert suggest_budget(scope()) is None

    store_run(project, healthy(1, usd=0.333))

    budget = suggest_budget(scope())
    assert (budget.sessions, budget.median_usd, budget.p99_usd, budget.usd) == (20, 0.1, 0.333, 0.67)


def test_a_budget_leaves_room_for_a_session_whose_stop_was_wrong(project, admin, scope):
    for _ in range(20):
        store_run(project, healthy(1, usd=0.01))
    patient = store_run(project, looping(usd=5), mode="shadow")
    assert suggest_budget(scope()).usd == 0.02

    mark_trip(stop_in(patient), "wrong", admin)

    assert suggest_budget(scope()).usd > patient.cost_usd


def test_a_wrong_loop_gets_edits_for_its_tool_alone_each_with_its_backtest(project, admin, scope):
    right = store_run(project, looping(), mode="shadow")
    trip = stop_in(store_run(project, looping(9, tool="job_status"), mode="shadow"))
    mark_trip(trip, "wrong", admin)
    mark_trip(stop_in(right), "right", admin)

    proposals = advise(trip).proposals

    assert [proposal.title.split()[0] for proposal in proposals] == ["Treat", "Raise", "Exempt"]
    assert proposals[0].patch == {"tools": {"job_status": {"polling": True}}}
    for proposal in proposals:
        assert (proposal.backtest.result.wrong_passing.count, proposal.backtest.result.sessions) == (1, 2)
    assert proposals[0].backtest.result.right_still_tripping.count == 1
    assert scope().saved.number == 0


@pytest.mark.parametrize("name", STUCK)
def test_every_remedy_lets_the_run_pass_and_no_smaller_limit_would(project, agent, scope, name):
    steps = STUCK[name][0]
    search = Search(scope(), stop_in(store_run(project, steps, mode="shadow")))
    remedies = search.remedies()

    assert remedies
    for remedy in remedies:
        config.save(project, agent, remedy.edit, author="test")
        assert store_run(project, steps).stops == 0, remedy
        limits = flatten(remedy.edit)
        for path, value in limits.items():
            assert type(value) is not int or not search.passes(nest(limits | {path: value - 1})), remedy


def test_each_rule_that_would_take_over_from_a_raised_limit_is_raised_too(project, scope):
    session = store_run(project, healthy(20), mode="shadow", max_turns=3, max_tool_calls=3, budget_usd=0.04)
    (raised,) = Search(scope(), stop_in(session)).remedies()
    assert raised.edit == {"max_turns": 20, "max_tool_calls": 20, "budget_usd": 0.21}


def test_calls_that_a_pause_refused_do_not_raise_the_limit(project, scope):
    opening, *rest = recorded(store_run(project, healthy(6), agent="other", mode="shadow", max_tool_calls=3))
    paused, resumed = (
        replace(opening, event=Configured(layers=replace(opening.event.layers, paused=state)))
        for state in (True, False)
    )
    refused = replace(opening, event=Attempt(type="tool", name="read"), refused=True)
    trip = stop_in(store_entries(project, [paused, *[refused] * 5, resumed, *rest]))

    assert [remedy.edit for remedy in Search(scope(), trip).remedies()] == [{"max_tool_calls": 6}]


def test_a_budget_is_raised_to_a_round_figure_that_is_just_enough(project, scope):
    trip = stop_in(store_run(project, healthy(10, usd=0.123), budget_usd=0.5, mode="shadow"))
    assert [remedy.edit for remedy in Search(scope(), trip).remedies()] == [{"budget_usd": 1.3}]


def test_a_wrong_steer_is_mended_too(project, agent, scope):
    session = store_run(project, looping(4))
    (trip,) = session.trips.all()

    for remedy in Search(scope(), trip).remedies():
        config.save(project, agent, remedy.edit, author="test")
        assert not store_run(project, looping(4)).trips.filter(reason=trip.reason).exists()
    assert scope().saved.number > 1


def test_a_cap_of_the_session_itself_is_never_switched_off_as_a_small_edit(project):
    advice = advise(stop_in(store_run(project, healthy(5), session={"budget_usd": 0.02})))
    assert (advice.proposals, advice.passes_already) == ([], False)


def test_nothing_is_suggested_once_the_saved_config_lets_it_pass(project, agent):
    trip = stop_in(store_run(project, looping()))
    config.save(project, agent, {"tools": {"search": {"exempt": True}}}, author="test")
    advice = advise(trip)
    assert (advice.proposals, advice.passes_already) == ([], True)


def test_a_suggestion_keeps_the_other_rows_of_a_table(project, agent):
    config.save(project, agent, {"tools": {"wait": {"polling": True}}}, author="test")
    patch = advise(stop_in(store_run(project, looping()))).proposals[-1].patch
    assert patch == {"tools": {"wait": {"polling": True}, "search": {"exempt": True}}}
