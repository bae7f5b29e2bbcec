"""What `install` sets up for the process: the server, the program's config, and the sessions in memory."""

import logging
import os
import sys
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from runguard.config import Layers
from runguard.pricing import price_list
from runguard.privacy import HIDDEN, Scrubber, scrub
from runguard.sdk.errors import BreakerTripped, contained
from runguard.sdk.exits import EXIT_TIMEOUT_S, flush_at_exit
from runguard.transport.agent_state import AgentState
from runguard.transport.wire import Receipt
from runguard.values import name_of

if TYPE_CHECKING:
    from runguard.sdk.connection import Connection
    from runguard.sdk.run import Run
    from runguard.transport.server import Server

logger = logging.getLogger("runguard")

RUNS_REMEMBERED = 1000


class Hooks(Struct, frozen=True):
    """The user's own functions."""

    on_trip: Callable[[BreakerTripped], object] | None = None
    summarise: Callable[[str], str] | None = None


NO_HOOKS = Hooks()


class Client:
    def __init__(
        self,
        agent: str | None = None,
        url: str | None = None,
        api_key: str | None = None,
        code: dict[str, Any] | None = None,
        hooks: Hooks = NO_HOOKS,
        own_scrubber: Scrubber | None = None,
    ) -> None:
        """What is not given comes from the environment."""
        self.agent = name_of(agent or os.environ.get("RUNGUARD_AGENT") or _program_name())
        self.server = _server_at(url or os.environ.get("RUNGUARD_URL"), api_key or os.environ.get("RUNGUARD_API_KEY"))
        self.code, self.hooks, self.own_scrubber = code or {}, hooks, own_scrubber
        self.runs: OrderedDict[tuple[str, str], Run] = OrderedDict()
        """Sessions with an id, which may be opened again: the latest, and all that are open."""
        self.lock = threading.RLock()
        self._agents: dict[str, AgentState] = {}
        self._unpriced: set[Run] = set()
        self._connection: Connection | None = None

    @property
    def destination(self) -> tuple[str, str] | None:
        return None if self.server is None else (self.server.url, self.server.api_key)

    def take_settings(self, other: "Client") -> None:
        """Sessions, today's spend and queued steps stay as they are."""
        with self.lock:
            self.agent, self.code, self.hooks = other.agent, other.code, other.hooks
            self.own_scrubber = other.own_scrubber
            if self._connection is not None:
                self._connection.feed.code = self.code
                for agent in self._agents.values():
                    self._connection.feed.follow(agent)

    @property
    def connection(self) -> "Connection | None":
        """Made on first use, so that a forked child gets its own."""
        if self._connection is None and self.server is not None:
            self._connect(self.server)
        return self._connection

    def agent_state(self, name: str) -> AgentState:
        connection = self.connection
        with self.lock:
            if name not in self._agents:
                agent = self._agents[name] = AgentState(name)
                if connection is None or connection.server.down:
                    agent.settled.set()
                if connection is not None:
                    contained(connection.feed.follow)(agent)
            return self._agents[name]

    def layers(self, agent: AgentState, session: dict[str, Any]) -> Layers:
        if agent.snapshot is None:
            return Layers(code=self.code, session=session, unconfirmed=self.server is not None)
        return agent.snapshot.over(self.code, session)

    def remember(self, run: "Run") -> None:
        self.runs[run.agent.name, run.id] = run
        self.runs.move_to_end((run.agent.name, run.id))
        if len(self.runs) > RUNS_REMEMBERED:
            oldest, kept = self.runs.popitem(last=False)
            if kept.openings:
                self.runs[oldest] = kept

    def price_later(self, run: "Run") -> None:
        """It has model calls that finished while the price list was loading."""
        if run not in self._unpriced:
            self._unpriced.add(run)
            price_list.load_in_background().add_done_callback(lambda _: self.reprice())

    def reprice(self) -> None:
        for run in list(self._unpriced) if price_list.ready else ():
            run.reprice()
            self._unpriced.discard(run)

    def flush(self, timeout: float, retry: bool = True) -> bool:
        if (connection := self._connection) is None:
            return True
        deadline = time.monotonic() + timeout
        if self._unpriced:
            connection.sender.flush(timeout, retry)  # the steps themselves must not wait for their prices
            price_list.wait(max(0.0, deadline - time.monotonic()))
            self.reprice()
        return connection.sender.flush(max(0.0, deadline - time.monotonic()), retry)

    def flush_for_good(self, timeout: float = EXIT_TIMEOUT_S) -> None:
        if not self.flush(timeout, retry=False):
            logger.warning("The server did not take the last steps in time, so they are missing from its history.")

    def close(self) -> None:
        """Send what is queued and stop the threads. A session that is still open starts them again."""
        self.flush_for_good()
        with self.lock:
            if self._connection is not None:
                self._connection.stop()
                self._connection = None

    def after_fork(self) -> None:
        self.lock, self._connection = threading.RLock(), None
        for agent in self._agents.values():
            agent.after_fork()

    @contained
    def _connect(self, server: "Server") -> None:
        from runguard.sdk.connection import Connection

        with self.lock:
            if self._connection is None:
                self._connection = Connection(server, self.code, self._scrub, self._note_receipt)
                flush_at_exit(self)
                for agent in self._agents.values():
                    self._connection.feed.follow(agent)

    def _scrub(self, text: str) -> str:
        if self.own_scrubber is not None:
            scrubbed = contained(self.own_scrubber)(text)
            text = scrubbed if isinstance(scrubbed, str) else HIDDEN  # text that it failed on must not leave
        return scrub(text)

    def _note_receipt(self, spend: dict[str, float], receipt: Receipt) -> None:
        for name, usd in spend.items():
            self._agents[name].note_stored(receipt.spend.get(name), usd)


def _server_at(url: str | None, api_key: str | None) -> "Server | None":
    if not url:
        return None
    from runguard.transport.server import Server  # HTTP takes as long to import as the rest of the SDK

    return Server(url, api_key)


def _program_name() -> str:
    from pathlib import PurePath

    program = PurePath(sys.argv[0] if sys.argv else "")
    name = program.parent.name if program.stem == "__main__" else program.stem
    return name if name and not name.startswith("-") else "python"
