"""A loop sends its whole history with each request. Only what is new in it is read."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import Any

from msgspec import Struct

from runguard.integrations.chat.dialects import Dialect
from runguard.integrations.chat.links import Trail
from runguard.messages import Message
from runguard.sdk.context import current_session
from runguard.values import json_of


class History(Struct):
    """What has been read of one."""

    in_framework: bool = False
    """A framework adds instructions that the history, as the program passes it in again, does not have."""
    snapshot: list[Any] = []
    """The state of each item when it was read."""
    messages: list[Message] = []
    chars: int = 0
    trail: Trail = Trail()
    answered: int = 0
    """How many messages there are, up to and with the last reply."""
    answered_trail: Trail = Trail()
    shortened: "History | None" = None
    """The same history as it was last sent, where that differs."""

    def followed_by(self, dialect: Dialect, items: Sequence[Any]) -> "History":
        """The history of the next request. Raises `ValueError` for an item that is no message."""
        states = dialect.states(items)
        known = self if self._opens(states) else History(self.in_framework)
        snapshot = [*known.snapshot, *map(_copied, states[len(known.snapshot) :])]
        messages, chars, trail = known.messages.copy(), known.chars, known.trail
        answered, answered_trail = known.answered, known.answered_trail
        for message in dialect.read(list(items[len(known.snapshot) :])):
            messages.append(message)
            chars += len(message.text)
            if message.role != "system" or not self.in_framework:
                trail = trail.after(message)
            if message.role == "assistant":
                chars += sum([len(json_of(call.args)) for call in message.calls])
                answered, answered_trail = len(messages), trail
        return History(self.in_framework, snapshot, messages, chars, trail, answered, answered_trail, known.shortened)

    def _opens(self, states: list[Any]) -> bool:
        if not self.messages or self.messages[-1].role == "assistant":  # the next item may be more of that reply
            return False
        if len(states) <= len(self.snapshot):  # perhaps a template, filled in deeper than the snapshot looks
            return False
        try:
            return states[: len(self.snapshot)] == self.snapshot
        except Exception:  # a tool's result may be an array, which cannot say
            return False


def _copied(state: Any) -> Any:
    if type(state) is tuple:
        return tuple(map(_copied, state))
    return state.copy() if type(state) is dict else state


_last_in_context: ContextVar[History | None] = ContextVar("runguard_last_history", default=None)


def read_history(dialect: Dialect, items: Sequence[Any], in_framework: bool) -> History:
    """A framework may make each call in a context of its own, so there the last one is kept with its run."""
    session = current_session() if in_framework else None
    last = _last_in_context.get() if session is None else session.history_read
    if last is None or last.in_framework != in_framework:
        last = History(in_framework)
    history = last.followed_by(dialect, items)
    if session is None:
        _last_in_context.set(history)
    else:
        session.history_read = history
    return history
