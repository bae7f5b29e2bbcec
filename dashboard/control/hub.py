"""Tells whoever listens, in any process, that something changed in a project.

A process has one subscription to the channel layer and hands messages to its own listeners, which is many times
cheaper than a group with a member for each socket. A message can be lost, so it only says what to look at again:

    {"kind": "steps", "sessions": [pk, ...], "agents": [pk, ...]}
    {"kind": "trips", "trips": [pk, ...], "agents": [pk, ...]}
    {"kind": "config", "agents": [pk, ...]}       an edit, pause or order; no agents means the project's defaults
    {"kind": "instances", "agents": [pk, ...]}
    {"kind": "access"}                            a key, token or member changed: check that you may still listen
"""

import asyncio
import logging
import secrets
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from asgiref.sync import async_to_sync
from channels.layers import get_channel_layer
from django.conf import settings
from django.db import transaction

logger = logging.getLogger(__name__)

Message = dict[str, Any]
Listener = Callable[[Message], object]

GROUP = "hub"
SEND_TIMEOUT_S = 2


class Hub:
    def __init__(self) -> None:
        self._name = secrets.token_hex(8)
        self._listeners: defaultdict[int, set[Listener]] = defaultdict(set)
        self._loop: asyncio.AbstractEventLoop | None = None
        self._relay: asyncio.Task[None] | None = None

    def start(self) -> None:
        """Deliver on the running event loop."""
        loop = asyncio.get_running_loop()
        if loop is not self._loop:
            self._loop = loop
            if not settings.EMBEDDED:
                self._relay = loop.create_task(self._hear_other_processes())

    def subscribe(self, project_id: int, listener: Listener) -> None:
        """Call this on the event loop. The listener is a plain function that is called there, and must not block."""
        self.start()
        self._listeners[project_id].add(listener)

    def unsubscribe(self, project_id: int, listener: Listener) -> None:
        self._listeners[project_id].discard(listener)

    def publish(self, project_id: int, message: Message) -> None:
        """From any thread but the event loop's. In a transaction, the message waits for the commit."""
        transaction.on_commit(lambda: self._send(project_id, message), robust=True)

    def _send(self, project_id: int, message: Message) -> None:
        loop = self._loop if self._loop and self._loop.is_running() else None
        if loop and self._listeners.get(project_id):
            loop.call_soon_threadsafe(self._deliver, project_id, message)
        if settings.EMBEDDED:
            return
        if loop:
            asyncio.run_coroutine_threadsafe(self._tell_other_processes(project_id, message), loop)
        else:
            async_to_sync(self._tell_other_processes)(project_id, message)

    def _deliver(self, project_id: int, message: Message) -> None:
        for listener in list(self._listeners.get(project_id, ())):
            try:
                listener(message)
            except Exception:
                logger.exception("A listener failed on a %r message.", message["kind"])

    async def _tell_other_processes(self, project_id: int, message: Message) -> None:
        envelope = {"type": "hub", "from": self._name, "project": project_id, "message": message}
        # While Redis is away, `_hear_other_processes` says so, and listeners catch up by themselves.
        with suppress(Exception):
            await asyncio.wait_for(get_channel_layer().group_send(GROUP, envelope), SEND_TIMEOUT_S)

    async def _hear_other_processes(self) -> None:
        layer = get_channel_layer()
        while True:
            try:
                channel = await layer.new_channel()
                await layer.group_add(GROUP, channel)
                while True:
                    envelope = await layer.receive(channel)
                    if envelope["from"] != self._name:
                        self._deliver(envelope["project"], envelope["message"])
            except Exception as error:
                logger.warning("Live updates from other processes are interrupted: %s", error)
                await asyncio.sleep(2)


hub = Hub()
