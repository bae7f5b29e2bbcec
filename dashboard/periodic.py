"""Lets an app declare a scheduled task next to its code."""

import threading
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any

from celery import Task, shared_task

SCHEDULE: dict[str, dict[str, Any]] = {}
FIRST_RUN_S = 60


def periodic(seconds: float, *, alone: bool = False) -> Callable[[Callable[[], Any]], Task]:
    """Make a function a Celery task that beat sends this often.

    Runs may overlap. With `alone`, a worker skips a run while it is busy with the last, so that a slow task cannot
    take all its threads.
    """

    def declare(function: Callable[[], Any]) -> Task:
        name = f"{function.__module__}.{function.__name__}"
        SCHEDULE[name] = {
            "task": name,
            "schedule": seconds,
            # Runs that pile up while no worker listens are dropped: the next one does their work.
            "options": {"expires": max(seconds, 10)},
            # Otherwise an hourly task would never run on a server that is restarted more often.
            "last_run_at": datetime.now(UTC) - timedelta(seconds=max(seconds - FIRST_RUN_S, 0)),
        }
        return shared_task(name=name)(_skipped_while_running(function) if alone else function)

    return declare


def _skipped_while_running(function: Callable[[], Any]) -> Callable[[], None]:
    running = threading.Lock()

    @wraps(function)
    def run() -> None:
        if running.acquire(blocking=False):
            try:
                function()
            finally:
                running.release()

    return run
