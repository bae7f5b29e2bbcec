import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runguard.config import Layers
from runguard.recorder import Recorder, SessionState
from tests.teams import scenarios
from tests.teams.runs import hand, page, play, say, transcript, user

NAMES = st.sampled_from(["lead", "worker-1", "{names}", "", None])
TEXTS = st.none() | st.text() | st.text(alphabet="ab AB,.:%/_(0123456789\n。駅前")
VIAS = st.sampled_from([None, "call", "return", "transfer", "process"])
STEPS = (
    st.builds(say, NAMES, TEXTS)
    | st.builds(user, TEXTS)
    | st.builds(hand, NAMES, NAMES, TEXTS, VIAS, st.integers(0, 3))
)


@pytest.mark.parametrize(
    "steps",
    [
        *map(transcript, ["stuck-orchestrator", "stuck-agreeing", "stuck-ring"]),
        scenarios.wide_tree(),
        scenarios.circling_workflow(),
    ],
)
def test_saving_and_restoring_after_each_step_changes_nothing(steps):
    assert play(steps, restore=True) == play(steps) != []


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(STEPS, max_size=8))
def test_any_steps_are_survived_and_restored(steps):
    assert play(steps * 6, restore=True) == play(steps * 6)


def test_state_is_bounded_and_holds_no_text():
    state = SessionState(started=0)
    recorder = Recorder(state, Layers(code={"mode": "shadow"}), lambda entry: None, 0)
    sizes = []
    for n in range(2400):
        via = ("call", "call", "transfer", "process")[n % 4]
        recorder.observe(say(f"agent {n}", f"Confidential {page(n)}"), 0)
        recorder.observe(hand(f"agent {n}", f"agent {n + 1}", f"Confidential {page(-n)}", via, 2), 0)
        if n % 100 == 0:
            sizes.append(len(msgspec.msgpack.encode((state.assessor.talk, state.breaker.evidence.teams))))

    assert max(sizes) < 60_000
    assert b"onfid" not in state.dump()
