"""Which session a part of Semantic Kernel runs in."""

import os
import weakref
from collections.abc import Iterable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

from runguard.integrations.chat.links import Keys, continued_run
from runguard.integrations.chat.request import Request
from runguard.integrations.patches import Wrapper
from runguard.integrations.runs import AgentRun, trip_in
from runguard.integrations.semantic_kernel.contents import CONTENTS
from runguard.sdk.context import Inside, current_session, enclosing_call
from runguard.sdk.sessions import Session
from runguard.sdk.wrapping import Watch, watch_async_generator, watch_coroutine

teams: "weakref.WeakSet[Session]" = weakref.WeakSet()
"""The handles of group chats and orchestrations. An agent that runs in one is a speaker, not a sub-agent."""
processes: "weakref.WeakSet[Session]" = weakref.WeakSet()
"""The handles of processes. A function that runs in one is a step."""

_conversations: dict[int, object] = {}


def directly_in(handles: "weakref.WeakSet[Session]") -> Session | None:
    session = current_session()
    return session if session in handles and enclosing_call() is None else None


def conversation_of(holder: Any, messages: list[Any]) -> object:
    """A history or a group chat has no id. It is one conversation until it is emptied, and a copy continues it."""
    if id(holder) not in _conversations:
        weakref.finalize(holder, _conversations.pop, id(holder), None)
    known = _conversations.get(id(holder)) if any(message.role == "assistant" for message in messages) else None
    _conversations[id(holder)] = known or continued_run(partial(_keys_in, messages)) or os.urandom(8).hex()
    return _conversations[id(holder)]


def _keys_in(messages: list[Any]) -> Keys | None:
    return Request(CONTENTS, {"messages": messages}, in_framework=True).keys()


def user_text(messages: Any) -> str | None:
    """What the user says in an agent's `messages` argument, or at the end of a history."""
    last = (messages[-1] if messages else None) if isinstance(messages, list) else messages
    if last is None or isinstance(last, str):
        return last
    return str(last.content) if getattr(last, "role", None) == "user" else None


class RunWatch(Watch):
    """A call that is one request to an agent or a team."""

    def __init__(self, run: AgentRun, handles: "weakref.WeakSet[Session] | None" = None) -> None:
        self._run, self._handles = run, handles

    async def astart(self) -> None:
        session = await self._run.aopen()
        if self._handles is not None:
            self._handles.add(session)

    def running(self) -> AbstractContextManager[object]:
        return Inside(self._run.session)

    def finish(self, result: Any) -> Any:
        items: Iterable[Any] = result if isinstance(result, list) else [result]
        self._run.answer = "".join(map(str, items)) if self._run.nested else None
        self._run.close()
        return result

    def fail(self, error: BaseException) -> None:
        self._run.close(error)
        unwrap(error)


def unwrap(error: BaseException) -> None:
    """Raise the trip that Semantic Kernel has wrapped in this error, if it has."""
    trip = trip_in(error)
    if trip is not None and trip is not error:
        raise trip from None


def watching(watch_for: Any, streams: bool) -> Wrapper:
    """A wrapper for a coroutine or async generator method. `watch_for(instance, args, kwargs)` may edit `kwargs`."""

    def wrapper(wrapped: Any, instance: Any, args: Any, kwargs: Any) -> Any:
        if (watch := watch_for(instance, args, kwargs)) is None:
            return wrapped(*args, **kwargs)
        call = partial(wrapped, *args, **kwargs)
        return watch_async_generator(call(), watch) if streams else watch_coroutine(call, watch)

    return wrapper
