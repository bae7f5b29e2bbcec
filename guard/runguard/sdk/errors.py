"""The one exception that the SDK raises on purpose, and the containment of all others."""

import logging
from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from runguard.engine.verdicts import Verdict

logger = logging.getLogger("runguard")

P = ParamSpec("P")
R = TypeVar("R")


class BreakerTripped(RuntimeError):
    """The breaker stopped a run. `reason` names the failure mode, and `detail` says what happened."""

    def __init__(self, verdict: Verdict, agent: str, session_id: str) -> None:
        super().__init__(verdict, agent, session_id)
        self.verdict = verdict
        """The evidence: the steps involved, and the field and value crossed."""
        self.agent = agent
        self.session_id = session_id
        self.reason: str = verdict.reason.value
        self.detail = verdict.detail
        self.shadow = verdict.shadow
        """True only for `on_trip` in shadow mode: the run goes on."""
        self.partial: Any = None
        """The work so far, such as the messages, where an integration has it."""

    def __str__(self) -> str:
        stopped = "would have stopped" if self.shadow else "stopped"
        return f"RunGuard {stopped} {self.agent} ({self.reason}): {self.detail}"


def contained(function: Callable[P, R]) -> Callable[P, R | None]:
    """A fault of ours is logged and gives None, so that it never reaches the agent. A trip passes through."""

    @wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> R | None:
        try:
            return function(*args, **kwargs)
        except BreakerTripped:
            raise
        except Exception as error:
            report_fault(function.__qualname__, error)
            return None

    return wrapper


_reported: set[tuple[str, type]] = set()


def report_fault(place: str, error: Exception) -> None:
    """Once for each place and kind, since it may recur on every step."""
    if (place, type(error)) not in _reported:
        _reported.add((place, type(error)))
        logger.error("RunGuard failed in %s; the agent goes on.", place, exc_info=error)
