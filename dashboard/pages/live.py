"""The websocket that tells an open page what to look at again. It carries keys, never content."""

import asyncio
from collections import defaultdict
from contextlib import suppress
from typing import Any

from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.contrib.auth import get_user
from django.http import HttpRequest

from dashboard.accounts.access import membership_of
from dashboard.control.hub import Message, hub
from dashboard.database import in_thread

GATHER_S = 0.25
HEARTBEAT_S = 20
MOST_KEYS = 1000
NOT_ALLOWED = 4403


class PageSocket(AsyncJsonWebsocketConsumer):
    channel_layer_alias = "none"  # the hub listens for the whole process

    async def connect(self) -> None:
        self._waiting: defaultdict[str, defaultdict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        self._everywhere: set[str] = set()
        self._heard = asyncio.Event()
        self._telling: asyncio.Task[None] | None = None
        project = await in_thread(self._allowed_project)
        await self.accept()  # a browser learns a closing code only from a socket that opened
        if project is None:
            await self.close(NOT_ALLOWED)
        else:
            self._telling = asyncio.create_task(self._tell(project))

    async def disconnect(self, code: int) -> None:
        if self._telling:
            self._telling.cancel()

    async def receive(self, text_data: Any = None, bytes_data: Any = None, **_: Any) -> None:
        """Pages have nothing to say."""

    def _allowed_project(self) -> int | None:
        request = HttpRequest()
        stored = self.scope["session"]
        request.session = stored.__class__(stored.session_key)  # read anew, so that signing out is noticed
        membership = membership_of(get_user(request), self.scope["url_route"]["kwargs"]["project"])
        return membership.project_id if membership else None

    def _hear(self, message: Message) -> None:
        kind = message["kind"]
        waiting = self._waiting[kind]
        for name in ("agents", "sessions"):
            waiting[name].update(message.get(name, ()))
        if not message.get("agents") or len(waiting["sessions"]) > MOST_KEYS:
            self._everywhere.add(kind)
            waiting.clear()
        self._heard.set()

    async def _tell(self, project: int) -> None:
        loop = asyncio.get_running_loop()
        hub.subscribe(project, self._hear)
        try:
            await self.send_json({"kind": "hello"})
            next_check = loop.time() + HEARTBEAT_S
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._heard.wait(), next_check - loop.time())
                if self._waiting.pop("access", None) is not None or loop.time() >= next_check:
                    if await in_thread(self._allowed_project) != project:
                        return await self.close(NOT_ALLOWED)
                    await self.send_json({"kind": "heartbeat"})
                    next_check = loop.time() + HEARTBEAT_S
                await self._send_waiting()
                await asyncio.sleep(GATHER_S)
        except OSError:
            pass  # as ASGI servers say that the reader has left
        finally:
            hub.unsubscribe(project, self._hear)

    async def _send_waiting(self) -> None:
        self._heard.clear()
        for kind in self._waiting.keys() - {"access"}:
            keys = {name: list(pks) for name, pks in self._waiting.pop(kind).items()}
            everywhere = kind in self._everywhere
            self._everywhere.discard(kind)
            await self.send_json({"kind": kind, "everywhere": everywhere, **keys})
