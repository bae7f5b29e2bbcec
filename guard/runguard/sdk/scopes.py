"""`runguard.session`: opens a session, or a sub-agent of the current one, and closes it."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from copy import copy
from types import TracebackType
from typing import Any

from runguard.config import SETTINGS, BreakerConfig, Layers, check
from runguard.pricing import price_list
from runguard.privacy import scrub_label
from runguard.sdk.client import Hooks
from runguard.sdk.context import Inside, current_session, place
from runguard.sdk.errors import BreakerTripped
from runguard.sdk.process import current_client
from runguard.sdk.run import Run, in_event_loop
from runguard.sdk.sessions import DEPTH_HEADER, PARENT_HEADER, Session
from runguard.transport.wire import SharedState
from runguard.values import name_of

SHARED_STATE_S = 0.25
PRICES_S = 1.0
MOST_LABELS = 32


def fields_of(config: BreakerConfig | None, fields: dict[str, Any]) -> dict[str, Any]:
    """What the caller set, as `config=` or as keywords. Raises `ConfigError` for a mistake."""
    if config is not None and not isinstance(config, BreakerConfig):
        raise TypeError(f"config must be a runguard.BreakerConfig, not {type(config).__name__}.")
    return (config.given if config else {}) | check(fields)


def _parent_in(headers: dict[str, str]) -> str | None:
    if not (parent := headers.get(PARENT_HEADER.lower())):
        return None
    from urllib.parse import unquote

    return name_of(unquote(parent))


class session:
    """One run or conversation, with its own circuit. Use it with `with` or `async with`.

    With an id it can be opened again, here or in another process, and carries on. Without one, inside another
    session, it is a sub-agent of that one: the outer config applies, and of its own fields the caps do.
    `headers` are a request's, where an agent in another service sent `Session.headers()`. `task` is what a
    sub-agent was asked. `shared=False` keeps a session with an id within this process.
    """

    def __init__(
        self,
        session_id: object = None,
        *,
        agent: str | None = None,
        labels: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
        task: str | None = None,
        shared: bool = True,
        on_trip: Callable[[BreakerTripped], object] | None = None,
        summarise: Callable[[str], str] | None = None,
        config: BreakerConfig | None = None,
        **fields: Any,
    ) -> None:
        if labels and len(labels) > MOST_LABELS:
            raise ValueError(f"A session takes at most {MOST_LABELS} labels, not {len(labels)}.")
        self.answer: Any = None
        """What a sub-agent hands back."""
        self._id = None if session_id is None or session_id == "" else name_of(str(session_id))
        self._agent = agent and name_of(agent)
        self._labels = {name_of(name): scrub_label(name, value) for name, value in (labels or {}).items()}
        self._headers = {name.lower(): value for name, value in (headers or {}).items()}
        self._task = task
        self._shared = shared
        self._hooks = Hooks(on_trip, summarise)
        self._fields = fields_of(config, fields)
        self._outer: Session | None = None
        self._run: Run | None = None
        self._fetch: Future[SharedState | None] | None = None
        self._entered: list[tuple[session, Inside]] = []
        """A copy for each `with` that is running, since threads and tasks may share one of these."""

    @classmethod
    def resuming(cls, run: Run, **options: Any) -> "session":
        """Opens again a session that this process still holds, with an id or not. It asks the server nothing."""
        scope = cls(**options)
        scope._run = run
        return scope

    def open(self) -> Session:
        """Open it without making it current. Inside an event loop this waits for nothing."""
        if (run := self._find_run()) is not None and not in_event_loop():
            self._wait(run)
        return self._begin(run)

    async def aopen(self) -> Session:
        run = self._find_run()
        if run is not None:
            import asyncio

            if run.agent.patience_s or (self._fetch and not self._fetch.done()):
                await asyncio.to_thread(self._wait, run)
            if run.needs_prices(self._fields):  # later, in the event loop, there is no waiting for them
                await asyncio.to_thread(price_list.wait, PRICES_S)
        return self._begin(run)

    def close(self, error: BaseException | None = None) -> None:
        if self._outer is not None:
            self._outer.end_subagent(self._session, self.answer if error is None else error, ok=error is None)
        else:
            self._session.ended = True
            self._session.run.close()

    def __copy__(self) -> "session":
        twin = object.__new__(session)
        twin.__dict__ = self.__dict__.copy()
        return twin

    def __enter__(self) -> Session:
        scope = copy(self)
        return self._enter(scope, scope.open())

    async def __aenter__(self) -> Session:
        scope = copy(self)
        return self._enter(scope, await scope.aopen())

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        here, entered = place.get()[0], self._entered[::-1]
        scope, inside = next((each for each in entered if each[0]._session is here), entered[0])
        self._entered.remove((scope, inside))
        inside.__exit__()
        scope.answer = self.answer
        scope.close(error)

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.__exit__(kind, error, traceback)

    def _enter(self, scope: "session", opened: Session) -> Session:
        inside = Inside(opened)
        inside.__enter__()
        self._entered.append((scope, inside))
        return opened

    def _find_run(self) -> Run | None:
        """The run to open, with its state on the way; None for a sub-agent."""
        if self._run is not None:
            return self._run
        self._outer = current_session() if self._id is None else None
        if self._outer is not None:
            return None
        client = current_client()
        agent = client.agent_state(self._agent or client.agent)
        if self._id is None:
            return Run(client, agent, os.urandom(8).hex())
        with client.lock:
            run = client.runs.get((agent.name, self._id)) or Run(client, agent, self._id)
            client.remember(run)
        if self._shared and (connection := client.connection):
            run.shared, self._fetch = True, connection.fetch_state(agent.name, self._id)
        return run

    def _wait(self, run: Run) -> None:
        if patience_s := run.agent.patience_s:
            run.agent.settled.wait(patience_s)
        if self._fetch is not None:
            wait([self._fetch], SHARED_STATE_S)

    def _begin(self, run: Run | None) -> Session:
        if run is None:
            assert self._outer is not None
            self._session = self._outer.begin_subagent(self._agent or self._outer.agent, self._task, self._own_caps())
            return self._session
        around, defaults = current_session(), run.client.hooks
        parent = _parent_in(self._headers) or (around.id if around and around.run is not run else None)
        hooks = Hooks(self._hooks.on_trip or defaults.on_trip, self._hooks.summarise or defaults.summarise)
        past = self._fetch.result() if self._fetch is not None and self._fetch.done() else None
        run.open(self._fields, hooks, self._labels, parent, past)
        if self._fetch is not None and past is None:
            self._fetch.add_done_callback(lambda late: run.reconcile(late.result()))
        self._session = Session(run, run.agent.name)
        self._arrive_from_another_service(self._session)
        return self._session

    def _arrive_from_another_service(self, session: Session) -> None:
        depth = self._headers.get(DEPTH_HEADER.lower(), "")
        if depth.isdecimal() and int(depth[:9]):
            try:
                session.handoff(session.agent, self._task, via="call", depth=int(depth[:9]), agent="")
            except BreakerTripped:
                session.run.close()
                raise

    def _own_caps(self) -> dict[str, Any]:
        """A sub-agent's caps, less those that its session already holds it to."""
        assert self._outer is not None
        outer = self._outer.run.fields
        return {
            name: value
            for name, (value, _) in Layers(session=self._fields).resolve().items()
            if SETTINGS[name].cap and value is not None and outer.get(name) != value
        }
