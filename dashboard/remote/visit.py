"""One request's turn at a remote session: its engine, loaded under a lock and stored with what it decided."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dashboard.accounts.models import Project
from dashboard.control.models import SessionOrder
from dashboard.control.snapshots import without_orders
from dashboard.database import execute_many, fetch, select, writing
from dashboard.history.agents import TooManyAgents, agent_name
from dashboard.history.models import Agent, EngineState, Session
from dashboard.ingest.change import Change
from dashboard.ingest.cleaning import clean
from dashboard.ingest.store import agents_locked
from dashboard.remote import states
from dashboard.remote.bodies import Caller
from dashboard.remote.memory import Memory
from dashboard.remote.models import CallMemory
from dashboard.sealing import seal, unseal
from runguard.config.layers import Layers, understood
from runguard.engine.events import Attempt
from runguard.engine.steps import Step
from runguard.engine.verdicts import Verdict
from runguard.journal import Entry, cost_in
from runguard.recorder import Recorder, SessionState, attempt_at
from runguard.transport.wire import Slice
from runguard.values import name_of, storable

MEMORY_S = 3600
LOAD = f"""
    SELECT (SELECT state FROM {EngineState._meta.db_table} WHERE session_id = %s),
           (SELECT data FROM {CallMemory._meta.db_table} WHERE session_id = %s),
           (SELECT max(id) FROM {SessionOrder._meta.db_table} WHERE session_id = %s)
"""
SET_MEMORY = (
    f"INSERT INTO {CallMemory._meta.db_table} (session_id, data, expires) VALUES (%s, %s, %s) "
    "ON CONFLICT (session_id) DO UPDATE SET data = excluded.data, expires = excluded.expires"
)


class Visit:
    def __init__(self, agent: Agent, caller: Caller, code: dict[str, Any] | None) -> None:
        self.agent, self.caller, self.now = agent, caller, time.time()
        self.slice = Slice(
            agent=agent.name, session_id=name_of(caller.session_id), labels=caller.labels or {}, parent=caller.parent
        )
        stored = select(Session, "agent_id = %s AND external_id = %s", [agent.pk, self.slice.session_id])
        self.session = stored[0] if stored else None
        dumped, sealed, order = fetch(LOAD, [self.session.pk] * 3)[0] if self.session else (None, None, None)
        state = (dumped and states.load(bytes(dumped))) or SessionState(started=self.now)
        self.memory = unseal(sealed, Memory) or Memory()

        ruling = without_orders([agent])[agent.pk]
        self._spent_today = ruling.spend.usd if ruling.spend else 0.0
        last = state.layers or Layers()  # a newer SDK may have written these
        layers = ruling.over(understood(last.code) if code is None else code, understood(last.session))
        self.recorder = Recorder(state, layers, self._emit, self.now)
        self.recorder.reconcile(self.session.cost_usd if self.session else 0.0, self.now)
        if order and order > state.order:
            self.recorder.obey(order, SessionOrder.objects.values_list("do", flat=True).get(pk=order), self.now)

    @property
    def captures(self) -> bool:
        """Whether any text may be stored."""
        return self.recorder.policy.config.capture == "text"

    @property
    def refusal(self) -> Verdict | None:
        return self.recorder.state.breaker.refusal(self.recorder.policy)

    def attempt(self, step: Step) -> Attempt:
        return attempt_at(self._placed(step), self._spent_today)

    def admit(self, attempt: Attempt) -> Verdict | None:
        return self.recorder.admit(attempt, self.now)

    def admit_depth(self) -> Verdict | None:
        """The caller was handed its task out of our sight, so the depth that it gives is put to the engine."""
        if not self.caller.depth:
            return None
        return self.admit(self.attempt(Step(type="handoff", to=self.agent.name, via="call")))

    def observe(self, step: Step) -> None:
        self.recorder.observe(self._placed(step), self.now)

    def take_steering(self, depth: int | None = None) -> str | None:
        plain = self.recorder.take_steering(depth or self.caller.depth or 0)
        if plain is None:
            return None
        quoting, self.memory.steering = self.memory.steering, None
        return storable(quoting or plain)

    def _placed(self, step: Step) -> Step:
        step.at = max(round(self.now - self.recorder.state.started, 3), 0.0)
        if step.depth is None:
            step.depth = self.caller.depth
        return step

    def _emit(self, entry: Entry) -> None:
        self.slice.entries.append(entry)
        self._spent_today += cost_in(entry)
        if entry.steering and entry.verdict and not entry.verdict.shadow:
            self.memory.steering = storable(entry.steering)


@contextmanager
def visiting(
    project: Project, caller: Caller, code: dict[str, Any] | None = None, *, sync: bool = True
) -> Iterator[Visit]:
    """`code` is the caller's own config; without one the session keeps the last. Nothing is stored on an error."""
    name = agent_name(caller.app_id)
    with writing(sync=sync, urgent=True):
        agents = agents_locked(project, {name})
        if name not in agents:
            raise TooManyAgents
        visit = Visit(agents[name], caller, code)
        try:
            yield visit
        finally:  # the recorder and the visit form a cycle, which would keep the body until a collection
            state = vars(visit).pop("recorder").state
        visit.slice.state = states.dump(state)
        clean(visit.slice)
        change = Change(project)
        change.add(visit.agent, visit.session, [visit.slice])
        (session,) = change.save()
        execute_many(SET_MEMORY, [(session.pk, seal(visit.memory), visit.now + MEMORY_S)])
