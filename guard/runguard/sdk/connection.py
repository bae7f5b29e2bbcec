"""One process's threads and requests towards the server."""

from collections.abc import Callable
from concurrent.futures import Future
from threading import BoundedSemaphore, Thread
from typing import Any

from runguard.privacy import Scrubber
from runguard.transport.feed import Feed
from runguard.transport.sender import Sender
from runguard.transport.server import Server, ServerError
from runguard.transport.wire import Receipt, SharedState

FETCH_TIMEOUT_S = 2.0
MOST_FETCHES = 64


class Connection:
    def __init__(
        self,
        server: Server,
        code: dict[str, Any],
        scrubber: Scrubber,
        on_receipt: Callable[[dict[str, float], Receipt], None],
    ) -> None:
        self.server = server
        self.sender = Sender(server, scrubber, on_receipt)
        self.feed = Feed(server, self.sender.writer, code)
        self._fetches = BoundedSemaphore(MOST_FETCHES)

    def fetch_state(self, agent: str, session_id: str) -> "Future[SharedState | None]":
        """A shared session's state; None if it cannot be had. Done at once while the server is known to be down."""
        answer: Future[SharedState | None] = Future()
        answer.set_running_or_notify_cancel()

        def fetch() -> None:
            try:
                answer.set_result(self.server.fetch_state(agent, session_id, FETCH_TIMEOUT_S))
            except ServerError:
                answer.set_result(None)
            finally:
                self._fetches.release()

        if self.server.down or not self._fetches.acquire(blocking=False):
            answer.set_result(None)
        else:
            try:
                Thread(target=fetch, name="runguard-fetch", daemon=True).start()
            except RuntimeError:  # the process is out of threads, or exiting
                self._fetches.release()
                answer.set_result(None)
        return answer

    def stop(self) -> None:
        self.sender.stop()
        self.feed.stop()
