"""What a session could do next, found by trying it on a copy of its breaker."""

import msgspec

from dashboard.remote.visit import Visit
from runguard.engine.breaker import Breaker
from runguard.engine.steps import Step, StepType

MOST_PARALLEL_CALLS = 200


def tool_calls_left(visit: Visit) -> int | None:
    """How many tool calls may run before the next report. None is more than any one step makes."""
    config = visit.recorder.policy.config
    most = 1 if config.max_tool_calls is None else MOST_PARALLEL_CALLS
    allowed = _allowed(visit, "tool", most)
    return None if allowed == most else allowed


def model_may_run(visit: Visit) -> bool:
    """A stopped run's closing answer counts."""
    return _allowed(visit, "model", 1, closing=visit.recorder.policy.config.on_stop == "answer") == 1


def _allowed(visit: Visit, kind: StepType, most: int, closing: bool = False) -> int:
    breaker = msgspec.msgpack.decode(msgspec.msgpack.encode(visit.recorder.state.breaker), type=Breaker)
    attempt, policy = visit.attempt(Step(type=kind)), visit.recorder.policy
    for allowed in range(most):
        breaker.apply(attempt, policy)
        if breaker.refusal(policy) and not (closing and breaker.owes_closing()):
            return allowed
    return most
