"""Starts and stops all that runs beside the requests, and says how it is doing."""

import asyncio
import gc
import logging
import os
import signal
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from dashboard.accounts.first_start import first_start
from dashboard.control.hub import hub
from dashboard.database import in_thread
from dashboard.ingest.exchange import Receive, Response, Scope, Send, send_response
from dashboard.site.environment import variable
from dashboard.site.schema import migrate
from dashboard.site.welcome import welcome

if TYPE_CHECKING:
    from dashboard.demo.director import Demo
    from dashboard.site.embedded import EmbeddedCelery

logger = logging.getLogger(__name__)

DATABASE_TIMEOUT_S = 5


class Lifecycle:
    def __init__(self) -> None:
        self.demo: Demo | None = None
        self.failed = False
        self._starting: asyncio.Task[None] | None = None
        self._celery: EmbeddedCelery | None = None

    async def lifespan(self, scope: Scope, receive: Receive, send: Send) -> None:
        await receive()
        hub.start()
        # Not waited for, so that `/livez` answers during a long migration.
        self._starting = asyncio.create_task(self._start())
        await send({"type": "lifespan.startup.complete"})
        await receive()
        await self._starting
        await asyncio.to_thread(self._stop)
        await send({"type": "lifespan.shutdown.complete"})

    async def started(self) -> None:
        if self._starting and not self._starting.done():
            await asyncio.shield(self._starting)

    async def livez(self, scope: Scope, receive: Receive, send: Send) -> None:
        await send_response(Response.json({"status": "ok"}), send)

    async def healthz(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self.failed or (self._starting and not self._starting.done()):
            return await send_response(Response.json({"status": "starting"}, 503), send)
        threads = self._celery.threads if self._celery else {}
        checks = {"database": await _database_answers()} | {name: thread.is_alive() for name, thread in threads.items()}
        well = all(checks.values())
        answer = {"status": "ok" if well else "failing", "checks": checks}
        return await send_response(Response.json(answer, 200 if well else 503), send)

    async def _start(self) -> None:
        try:
            # Start and ingest make objects by the million and little garbage, so most collections would find nothing.
            gc.set_threshold(20_000)
            await in_thread(self._prepare)
            gc.freeze()
        except Exception as error:
            cause = None if isinstance(error, DatabaseError) else error
            logger.error("RunGuard cannot start: %s", error, exc_info=cause)
            self.failed = True
            os.kill(os.getpid(), signal.SIGTERM)

    def _prepare(self) -> None:
        migrate()
        made = first_start(variable("INIT_ADMIN_PASSWORD"), variable("INIT_API_KEY"), variable("INIT_ADMIN_TOKEN"))
        path = ""
        try:
            if self.demo:
                path = self.demo.start()
            if settings.EMBEDDED:
                from dashboard.site.embedded import EmbeddedCelery

                self._celery = EmbeddedCelery()
        finally:  # the secrets can never be shown again
            print(welcome(path, made), flush=True)

    def _stop(self) -> None:
        if self.demo:
            self.demo.stop()
        if self._celery:
            self._celery.stop()


async def _database_answers() -> bool:
    def ask() -> None:
        with connection.cursor() as cursor:
            cursor.execute("SELECT count(*) FROM accounts_milestone")

    try:
        await asyncio.wait_for(in_thread(ask), DATABASE_TIMEOUT_S)
    except (DatabaseError, TimeoutError):
        return False
    return True


lifecycle = Lifecycle()
