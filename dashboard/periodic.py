"""Lets an app declare a scheduled task next to its code."""

from collections.abc import Callable
from typing import Any

from celery import Task, shared_task

SCHEDULE: dict[str, dict[str, Any]] = {}


def periodic(seconds: float) -> Callable[[Callable[[], Any]], Task]:
    """Make a function a Celery task that beat sends this often. Runs may overlap."""

    def declare(function: Callable[[], Any]) -> Task:
        name = f"{function.__module__}.{function.__name__}"
        # Runs that pile up while no worker listens are dropped: the next one does their work.
        SCHEDULE[name] = {"task": name, "schedule": seconds, "options": {"expires": max(seconds, 10)}}
        return shared_task(name=name)(function)

    return declare
