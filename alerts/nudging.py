"""Asks a worker to evaluate a project now, rather than at the next tick."""

import logging
import threading
import time

from celery import current_app
from django.db import transaction

from alerts.tasks import evaluate_project

SPACING_S = 0.25
"""A storm's batches share evaluations this far apart."""

logger = logging.getLogger(__name__)
_lock = threading.Lock()
_next_call: dict[int, float] = {}


def nudge(project_id: int) -> None:
    """Once the transaction commits. If the request is lost, the tick does the work."""
    transaction.on_commit(lambda: _schedule(project_id), robust=True)


def _schedule(project_id: int) -> None:
    if current_app.conf.task_always_eager:
        evaluate_project(project_id, time.time())
        return
    with _lock:
        now, latest = time.monotonic(), _next_call.get(project_id, -SPACING_S)
        if latest > now:
            return
        _next_call[project_id] = due = max(now, latest + SPACING_S)
    # In a thread, so that a broker that is down never holds up ingest.
    timer = threading.Timer(due - now, _call, [project_id])
    timer.daemon = True
    timer.start()


def _call(project_id: int) -> None:
    try:
        evaluate_project.apply_async((project_id, time.time()), retry=False, expires=30)
    except Exception as error:
        logger.debug("The broker did not take an evaluation: %s", error)
