"""Gives a process's threads their turns at SQLite's one writer. SQLite itself would wait by ever longer sleeps."""

import heapq
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

HEAD_START_S = 0.1
"""An urgent writer passes those that have waited less than this, so that none waits for ever."""


class Turns:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._taken = False
        self._waiting: list[tuple[float, int, threading.Event]] = []
        self._arrivals = count()

    @contextmanager
    def take(self, urgent: bool) -> Iterator[None]:
        with self._lock:
            called = threading.Event() if self._taken else None
            self._taken = True
            if called:
                due = time.monotonic() + (0 if urgent else HEAD_START_S)
                heapq.heappush(self._waiting, (due, next(self._arrivals), called))
        try:
            if called:
                called.wait()
            yield
        finally:
            with self._lock:
                if called and not called.is_set():  # interrupted in the queue
                    self._waiting = sorted(other for other in self._waiting if other[-1] is not called)
                elif self._waiting:
                    heapq.heappop(self._waiting)[-1].set()
                else:
                    self._taken = False
