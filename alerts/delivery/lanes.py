"""Gives each busy channel a thread, so that however many are slow, none waits for a worker."""

import logging
import threading
from datetime import timedelta

from celery import current_app
from django.db import connection
from django.utils import timezone

from alerts.delivery import outbox
from alerts.delivery.sender import database_turn, send_next

LINGER_S = 3.0
"""A lane waits this long for its next message; the sweep, which comes more often, starts it again."""

logger = logging.getLogger(__name__)
_lock = threading.Lock()
_lanes: dict[int, threading.Event] = {}


def send_due() -> None:
    """Start sending on every channel that has something to send, and return at once."""
    for channel_id in outbox.channels_with_work(timezone.now() + timedelta(seconds=LINGER_S)):
        if current_app.conf.task_always_eager:
            while send_next(channel_id):
                pass
            continue
        with _lock:
            if channel_id not in _lanes:
                poked = threading.Event()
                threading.Thread(target=_drive, args=(channel_id, poked), name="alert-lane", daemon=True).start()
                _lanes[channel_id] = poked
            _lanes[channel_id].set()


def _drive(channel_id: int, poked: threading.Event) -> None:
    while True:
        poked.clear()
        wait_s = _send_or_wait(channel_id)
        if wait_s is not None:
            poked.wait(wait_s)
            continue
        with _lock:
            if not poked.is_set():
                del _lanes[channel_id]
                break
    connection.close()


def _send_or_wait(channel_id: int) -> float | None:
    """Send if it is time. The result is how long to wait before looking again, or None to stop."""
    try:
        with database_turn():
            chance = outbox.next_chance(channel_id)
        if chance is None or (wait_s := (chance - timezone.now()).total_seconds()) > LINGER_S:
            return None
        if wait_s <= 0:
            send_next(channel_id)
        return max(wait_s, 0)
    except Exception:
        logger.exception("Sending on alert channel %d stopped; the next sweep starts it again.", channel_id)
        return None
