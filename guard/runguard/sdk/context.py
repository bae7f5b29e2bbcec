"""Where the running code stands: in which session, and inside which call."""

from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runguard.sdk.calls import Call
    from runguard.sdk.sessions import Session

current: "ContextVar[Session | None]" = ContextVar("runguard_session", default=None)
enclosing: "ContextVar[Call | None]" = ContextVar("runguard_call", default=None)


def current_session() -> "Session | None":
    """The session that this code runs in."""
    session = current.get()
    while session is not None and session.ended:  # a thread or a task may outlive the session that started it
        session = session.outer
    return session


class Inside:
    """Runs a block in a session, and perhaps in one of its calls."""

    __slots__ = ("_before", "_call", "_session")

    def __init__(self, session: "Session | None", call: "Call | None" = None) -> None:
        self._session, self._call = session, call

    def __enter__(self) -> None:
        self._before = current.get(), enclosing.get()
        current.set(self._session)
        enclosing.set(self._call)

    def __exit__(self, *error: object) -> None:
        current.set(self._before[0])  # not reset(): a generator may be closed from another context
        enclosing.set(self._before[1])
