"""Keeps the agents that are connected to this process up to date. All of it runs on the event loop."""

import asyncio
import logging
from contextlib import suppress
from typing import Protocol

import msgspec
from django.db import Error as DatabaseError

from dashboard.accounts.models import AgentKey
from dashboard.control import instances
from dashboard.control.hub import Message, hub
from dashboard.control.snapshots import snapshots
from dashboard.database import in_thread
from dashboard.history.models import Agent
from runguard.transport.wire import Instance, Snapshot

logger = logging.getLogger(__name__)

SPEND_PUSHED_EVERY_S = 1.0
RECONCILED_EVERY_S = 10.0
REPORTS_GATHERED_FOR_S = 0.1


class Socket(Protocol):
    key: AgentKey

    def push(self, agent: str, snapshot: str) -> None: ...

    def hang_up(self, code: int) -> None: ...


KEY_REVOKED, TRY_AGAIN = 4401, 1013


class Line:
    """One agent's sockets, with what each last said and was sent."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.said: dict[Socket, Instance] = {}
        self.sent: Snapshot | None = None
        self.unserved: set[Socket] = set()

    def has_daily_budget(self) -> bool:
        layers = [self.sent.project, self.sent.dashboard] if self.sent else []
        layers += [said.code for said in self.said.values()]
        return any(layer.get("daily_budget_usd") is not None for layer in layers)

    def offer(self, snapshot: Snapshot) -> None:
        text = msgspec.json.encode(snapshot).decode()
        for socket in self.unserved if snapshot == self.sent else self.said:
            socket.push(snapshot.agent, text)
        self.sent, self.unserved = snapshot, set()


class Switchboard:
    """One for each project with a connected agent. A single task reads and pushes, so snapshots keep their order."""

    _open: dict[int, "Switchboard"] = {}

    @classmethod
    def of(cls, project_id: int) -> "Switchboard":
        board = cls._open.get(project_id)
        if board is None or board._task.done() or board._task.get_loop() is not asyncio.get_running_loop():
            board = cls._open[project_id] = cls(project_id)
        return board

    def __init__(self, project_id: int) -> None:
        self._project_id = project_id
        self._sockets: set[Socket] = set()
        self._lines: dict[int, Line] = {}
        self._stale: set[int] = set()
        self._spending: set[int] = set()
        self._reports: dict[tuple[int, str], tuple[Agent, Instance, bool]] = {}
        self._check_keys = False
        self._wake = asyncio.Event()
        self._task = asyncio.create_task(self._run())

    def connect(self, socket: Socket) -> None:
        self._sockets.add(socket)

    def report(self, socket: Socket, agent: Agent, said: Instance) -> None:
        """A socket's first report for an agent subscribes it."""
        line = self._lines.get(agent.pk) or self._lines.setdefault(agent.pk, Line(agent))
        if socket not in line.said:
            line.unserved.add(socket)
            self._stale.add(agent.pk)
        if line.said.get(socket) != said:
            line.said[socket] = said
            self._reports[agent.pk, said.writer] = agent, said, True
            self._wake.set()

    def disconnect(self, socket: Socket, agents: list[Agent]) -> None:
        self._sockets.discard(socket)
        for agent in agents:
            if (line := self._lines.get(agent.pk)) and (said := line.said.pop(socket, None)):
                line.unserved.discard(socket)
                # It may have come back on a new socket before this one was found dead.
                if all(other.writer != said.writer for other in line.said.values()):
                    self._reports[agent.pk, said.writer] = agent, said, False
                if not line.said:
                    del self._lines[agent.pk]
        self._wake.set()

    def _hear(self, message: Message) -> None:
        if message["kind"] == "steps":
            self._spending.update(message["agents"])
        elif message["kind"] == "config":
            self._stale.update(message["agents"] or self._lines)
            self._wake.set()
        elif message["kind"] == "access":
            self._check_keys = True
            self._wake.set()

    async def _run(self) -> None:
        clock = asyncio.get_running_loop().time
        due = dict.fromkeys(("spend", "reconcile", "leases", "reports"), clock())

        def is_due(job: str, every_s: float) -> bool:
            if clock() < due[job] + every_s:
                return False
            due[job] = clock()
            return True

        hub.subscribe(self._project_id, self._hear)
        try:
            while self._sockets or self._reports:
                if is_due("spend", SPEND_PUSHED_EVERY_S):
                    self._stale.update(
                        pk for pk in self._spending & self._lines.keys() if self._lines[pk].has_daily_budget()
                    )
                    self._spending.clear()
                if is_due("reconcile", RECONCILED_EVERY_S):  # for lost messages, and for budgets that only sessions set
                    self._stale.update(self._lines)
                    self._check_keys = True
                if is_due("leases", instances.LEASE.total_seconds() / 2):
                    self._renew_leases()
                try:
                    await self._drop_revoked()
                    await self._push_stale()
                    if self._reports and is_due("reports", REPORTS_GATHERED_FOR_S):
                        await self._store_reports()
                except DatabaseError as error:
                    logger.warning("Connected agents keep their config until the database is back: %s", error)
                    self._stale.update(self._lines)
                    await asyncio.sleep(1)
                with suppress(TimeoutError):
                    await asyncio.wait_for(
                        self._wake.wait(), REPORTS_GATHERED_FOR_S if self._reports else SPEND_PUSHED_EVERY_S
                    )
                self._wake.clear()
        finally:
            hub.unsubscribe(self._project_id, self._hear)
            for socket in self._sockets:
                socket.hang_up(TRY_AGAIN)

    def _renew_leases(self) -> None:
        for pk, line in self._lines.items():
            for said in line.said.values():
                self._reports[pk, said.writer] = line.agent, said, True

    async def _store_reports(self) -> None:
        reports, self._reports = self._reports, {}
        await in_thread(instances.record, reports.values())

    async def _drop_revoked(self) -> None:
        if self._check_keys:
            self._check_keys, sockets = False, list(self._sockets)
            keys = AgentKey.usable().filter(project=self._project_id).values_list("pk", flat=True)
            usable = await in_thread(lambda: set(keys))
            for socket in sockets:
                if socket.key.pk not in usable:
                    socket.hang_up(KEY_REVOKED)

    async def _push_stale(self) -> None:
        lines, self._stale = [self._lines[pk] for pk in self._stale if pk in self._lines], set()
        found = await in_thread(snapshots, [line.agent for line in lines]) if lines else {}
        for line in lines:
            if snapshot := found.get(line.agent.pk):
                line.offer(snapshot)
            else:  # the agent was deleted; connecting again makes it anew
                for socket in line.said:
                    socket.hang_up(TRY_AGAIN)
