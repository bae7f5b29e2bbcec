"""Each cap and growth threshold is a control of its own: a run trips on it, and passes once it is raised."""

import pytest

from runguard.config import SETTINGS
from runguard.engine.steps import Step
from tests.support.recording import Recording

TOPICS = ["harbour", "granite", "violin", "meadow", "lantern", "orchard", "glacier", "saddle", "copper", "thistle"]


def report(number):
    return " ".join(f"{TOPICS[number % 10]}{TOPICS[number // 10 % 10]}{word}" for word in TOPICS * 2)


def working(turns=12, tokens=lambda turn: 1000, chat=False):
    """A healthy run: each turn is a model call, at $1 per million tokens, and a tool call."""
    for turn in range(turns):
        if chat:
            yield Step(type="user", text=report(50 + turn))
        yield Step(type="model", model="own", input_tokens=tokens(turn), output_tokens=0)
        yield Step(type="tool", name="read", args={"path": TOPICS[turn % 10] * (1 + turn // 10)}, result=report(turn))


def judged(steps, spent_today_usd=0.0, **fields):
    session = Recording(prices={"own": {"input": 1, "output": 1}}, **fields)
    for step in steps:
        if session.recorder.replay(step, 0, spent_today_usd):
            break
    return session


@pytest.mark.parametrize(
    ("field", "limit", "raised", "reason", "step"),
    [
        ("budget_usd", 0.003, 0.013, "budget_exceeded", 5),
        ("step_budget_usd", 0.0009, 0.001, "budget_exceeded", 1),
        ("daily_budget_usd", 7, 7.01, "budget_exceeded", 0),
        ("max_turns", 3, 12, "step_limit", 6),
        ("max_tool_calls", 3, 12, "step_limit", 7),
        ("max_unattended_turns", 5, 12, "step_limit", 10),
        ("drift_max_input_chars", 1000, 10_000, "session_drift", 6),
        ("max_session_tokens", 250, 2500, "retrieval_budget", 7),
    ],
)
def test_a_cap_refuses_the_next_call(field, limit, raised, reason, step):
    (trip,) = judged(working(), 7, **{field: limit}).verdicts
    assert (trip.reason, trip.action, trip.field, trip.limit, trip.step) == (reason, "stop", field, limit, step)
    assert not judged(working(), 7, **{field: raised}).verdicts


def test_chars_per_token_scales_the_retrieval_budget():
    assert not judged(working(), max_session_tokens=2500).verdicts
    assert judged(working(), max_session_tokens=2500, chars_per_token=1).stops[0].reason == "retrieval_budget"


def test_the_backstop_counts_from_the_last_user_turn():
    assert not judged(working(chat=True), max_unattended_turns=1).verdicts


def test_a_long_conversation_trips_under_the_vertex_preset():
    (trip,) = judged(working(45, chat=True), preset="vertex").verdicts
    assert (trip.reason, trip.field, trip.step) == ("session_drift", "drift_max_turns", 40 * 3 + 1)
    assert not judged(working(45, chat=True), preset="vertex", drift_max_turns=45).verdicts


@pytest.mark.parametrize(
    ("preset", "steps", "reason"),
    [
        ("watsonx", lambda: working(90), "retrieval_budget"),
        ("semantic-kernel", lambda: working(90), "step_limit"),
        ("semantic-kernel", lambda: working(30, lambda turn: 200_000), "budget_exceeded"),
        ("semantic-kernel", lambda: working(30, lambda turn: 1000 + 300 * turn), "history_drift"),
    ],
)
def test_a_presets_cap_is_off_by_default(preset, steps, reason):
    assert [trip.reason for trip in judged(steps(), preset=preset).verdicts] == [reason]
    assert not judged(steps()).verdicts


def test_cost_drift_ratio_is_a_control():
    def steps():
        return working(20, lambda turn: 1000 + 300 * turn)

    (trip,) = judged(steps(), cost_drift_ratio=3).verdicts
    assert (len(trip.steps), trip.value > 3) == (10, True)
    assert not judged(steps(), cost_drift_ratio=4).verdicts


def compounding():
    return working(9, lambda turn: int(2000 * 1.6**turn))


@pytest.mark.parametrize("preset", ["vercel", "balanced"])
def test_a_compounding_prompt_is_steered_and_then_stopped(preset):
    verdicts = judged(compounding(), preset=preset).verdicts
    assert [(each.reason, each.action, each.step) for each in verdicts] == [
        ("context_drift", "steer", 6),
        ("context_drift", "stop", 10),
    ]


@pytest.mark.parametrize("fields", [{"drift_growth_threshold": 1.7}, {"drift_min_steps": 9}])
def test_the_drift_thresholds_are_controls(fields):
    assert not judged(compounding(), **fields).verdicts


def test_growth_that_new_results_explain_is_no_drift():
    steps, tokens = [], 500
    for turn in range(7):
        text = " ".join(report(turn * 10 + part % 10) + f" {part}" for part in range(4 * 2**turn))
        steps += [
            Step(type="model", model="own", input_tokens=tokens, output_tokens=20),
            Step(type="tool", name="read", args={"path": TOPICS[turn]}, result=text),
        ]
        tokens += len(text) // 4
    assert not judged(steps).verdicts
    assert judged(steps, require_progress_check=False).verdicts


def test_parallel_calls_cannot_all_slip_under_a_cap():
    session = Recording(max_tool_calls=3)
    assert [session.admit("tool") is None for _ in range(5)] == [True, True, True, False, False]


def test_a_long_text_result_is_truncated_with_a_marker():
    fields = {"max_single_result_tokens": 10, "tools": {"dump": {"max_single_result_tokens": None}}}
    recorder = Recording(**fields).recorder
    assert recorder.truncated("read", "x" * 100) == "x" * 40 + "\n[truncated by RunGuard: 60 more characters]"
    assert recorder.truncated("read", "x" * 40) == "x" * 40
    assert recorder.truncated("read", ["x" * 100]) == ["x" * 100]
    assert recorder.truncated("dump", "x" * 100) == "x" * 100
    assert Recording(mode="shadow", **fields).recorder.truncated("read", "x" * 100) == "x" * 100


def test_only_the_backstops_are_on_by_default():
    on = {name for name, setting in SETTINGS.items() if setting.cap and setting.default is not None}
    assert on == {"max_unattended_turns", "max_depth", "max_open_subagents"}
