"""Celery's worker and beat, as threads of the web process."""

import os
import threading
import time

from celery.beat import Service
from celery.worker import state

from dashboard.site.celery import app

WORKER_THREADS = 8
STOP_TIMEOUT_S = 10


class EmbeddedCelery:
    def __init__(self) -> None:
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        worker = app.WorkController(
            pool_cls="threads",
            concurrency=WORKER_THREADS,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
        )
        self._beat = Service(app, max_interval=0.5, scheduler_cls=app.conf.beat_scheduler)
        self.threads = {
            "worker": threading.Thread(target=worker.start, name="worker", daemon=True),
            "scheduler": threading.Thread(target=self._beat.start, name="scheduler", daemon=True),
        }
        for thread in self.threads.values():
            thread.start()

    def stop(self) -> None:
        """Running tasks finish. Queued ones are lost, so whatever must be done is kept in the database."""
        self._beat.stop()
        state.should_stop = 0
        # Joining the threads would add the seconds for which an idle worker sleeps.
        deadline = time.monotonic() + STOP_TIMEOUT_S
        while state.active_requests and time.monotonic() < deadline:
            time.sleep(0.05)
