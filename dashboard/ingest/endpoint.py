"""The base of the agents' HTTP endpoints: plain ASGI, since Django's middleware would cost more than their work."""

import asyncio
import logging
import time
import zlib
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import parse_qsl

import msgspec
from django.conf import settings
from django.db import IntegrityError, InterfaceError, OperationalError

from dashboard.accounts.models import AgentKey, Project
from dashboard.database import in_thread
from dashboard.history.agents import TooManyAgents
from dashboard.ingest.keys import key_for
from runguard.transport.wire import KEY_HEADER

logger = logging.getLogger(__name__)

T = TypeVar("T")
Scope = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Scope]]
Send = Callable[[Scope], Awaitable[None]]

MB = 1024 * 1024
MOST_REQUESTS_AT_ONCE = 4096
MOST_BYTES_AT_ONCE = 128 * MB
BODY_TIMEOUT_S = 60


@dataclass
class Response:
    body: bytes = b""
    status: int = 200
    content_type: str = "application/json"
    headers: dict[str, str] = field(default_factory=dict)

    @classmethod
    def json(cls, value: Any, status: int = 200) -> "Response":
        return cls(msgspec.json.encode(value), status)

    @classmethod
    def msgpack(cls, value: Any) -> "Response":
        return cls(msgspec.msgpack.encode(value), content_type="application/msgpack")


class Refusal(Exception):
    """Raise it anywhere below an endpoint. The answer is `{"error": code, "detail": sentence}`."""

    def __init__(self, status: int, error: str, detail: str, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(detail)
        self.status, self.error, self.detail = status, error, detail
        self.headers = dict(headers or {}) | ({"Retry-After": "1"} if status in (429, 503) else {})

    def response(self) -> Response:
        return Response.json({"error": self.error, "detail": self.detail}, self.status)


@dataclass
class Request:
    key: AgentKey
    headers: dict[str, str]
    """With lower-case names."""
    query_string: bytes
    raw_body: bytes
    most_bytes: int
    received_at: float

    @property
    def project(self) -> Project:
        return self.key.project

    @cached_property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.query_string.decode(errors="replace"), keep_blank_values=True))

    @cached_property
    def body(self) -> bytes:
        """Decompressed."""
        encoding = self.headers.get("content-encoding", "identity").lower()
        if encoding == "identity":
            return self.raw_body
        if encoding not in ("gzip", "deflate"):
            raise Refusal(415, "bad_encoding", "Content-Encoding must be gzip, deflate or absent.")
        unzip = zlib.decompressobj(wbits=zlib.MAX_WBITS | 32)
        try:
            body = unzip.decompress(self.raw_body, self.most_bytes + 1)
        except zlib.error as error:
            raise Refusal(400, "bad_body", f"The body is not valid {encoding}: {error}.") from None
        if len(body) > self.most_bytes:
            raise too_large(self.most_bytes)
        if not unzip.eof or unzip.unused_data:
            raise Refusal(400, "bad_body", f"The body is not one whole {encoding} stream.")
        return body

    def decoded(self, decode: Callable[[bytes], T]) -> T:
        """The body, through a msgspec decoder's `decode`."""
        try:
            return decode(self.body)
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise Refusal(400, "bad_body", f"The body cannot be read: {error}.") from None
        except RecursionError:
            raise Refusal(400, "bad_body", "The body is nested too deeply.") from None


def headers_of(scope: Scope) -> dict[str, str]:
    return {name.decode("latin-1").lower(): value.decode(errors="replace") for name, value in scope["headers"]}


async def authenticate(headers: dict[str, str]) -> AgentKey:
    secret = headers.get(KEY_HEADER.lower())
    if not secret:
        raise Refusal(401, "no_key", f"Send an agent key in the {KEY_HEADER} header.")
    key = await key_for(secret)
    if key is None:
        raise Refusal(401, "bad_key", "This agent key is unknown or revoked.")
    return key


class Load:
    """What this process has taken on, over all endpoints."""

    requests = 0
    bytes = 0
    _second = 0
    _requests_by_key: Counter[int] = Counter()

    @classmethod
    def admit(cls, key: AgentKey) -> None:
        if (second := int(time.monotonic())) != cls._second:
            cls._second, cls._requests_by_key = second, Counter()
        cls._requests_by_key[key.pk] += 1
        if cls._requests_by_key[key.pk] > (most := settings.MAX_REQUESTS_PER_SECOND):
            raise Refusal(429, "rate_limited", f"One key may make {most:,} requests a second.")

    @classmethod
    def check(cls) -> None:
        if cls.requests > MOST_REQUESTS_AT_ONCE or cls.bytes > MOST_BYTES_AT_ONCE:
            raise Refusal(503, "overloaded", "The server has more work waiting than it can hold. Try again.")


class Endpoint:
    """Subclass it and write `handle`. An instance is an ASGI application."""

    method = "POST"
    most_bytes = 16 * MB
    """Of the body, both as sent and decompressed."""

    def handle(self, request: Request) -> Response:
        """Runs in a thread, and may use the database."""
        raise NotImplementedError

    async def respond(self, request: Request) -> Response:
        return await in_thread(self.handle, request)

    def refused(self, refusal: Refusal, headers: dict[str, str]) -> Response:
        """For a protocol with an error format of its own. `headers` are the request's."""
        return refusal.response()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, parts = headers_of(scope), list[bytes]()
        Load.requests += 1
        try:
            response = await self._answer(scope, headers, receive, parts)
        except Exception as error:
            refusal = _refusal_for(error)
            response = self.refused(refusal, headers)
            response.headers |= refusal.headers
        finally:
            Load.requests -= 1
            Load.bytes -= sum(map(len, parts))
        await send_response(response, send)

    async def _answer(self, scope: Scope, headers: dict[str, str], receive: Receive, parts: list[bytes]) -> Response:
        received_at = time.time()
        if scope["method"] != self.method:
            raise Refusal(405, "bad_method", f"Use {self.method} here.", {"Allow": self.method})
        Load.check()
        key = await authenticate(headers)
        Load.admit(key)
        if int(headers.get("content-length", 0)) > self.most_bytes:
            raise too_large(self.most_bytes)
        try:
            async with asyncio.timeout(BODY_TIMEOUT_S):
                await self._read(receive, parts)
        except TimeoutError:
            raise Refusal(408, "slow_body", f"The body did not arrive within {BODY_TIMEOUT_S} seconds.") from None
        body = b"".join(parts)
        return await self.respond(
            Request(key, headers, scope.get("query_string", b""), body, self.most_bytes, received_at)
        )

    async def _read(self, receive: Receive, parts: list[bytes]) -> None:
        size, more = 0, True
        while more:
            message = await receive()
            if message["type"] != "http.request":
                raise Refusal(400, "bad_body", "The connection closed before the body ended.")
            part, more = message.get("body", b""), message.get("more_body", False)
            parts.append(part)
            Load.bytes += len(part)
            if (size := size + len(part)) > self.most_bytes:
                raise too_large(self.most_bytes)
            Load.check()


async def send_response(response: Response, send: Send) -> None:
    headers = {"Content-Type": response.content_type, "Content-Length": str(len(response.body))} | response.headers
    encoded = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
    await send({"type": "http.response.start", "status": response.status, "headers": encoded})
    await send({"type": "http.response.body", "body": response.body})


def too_large(most_bytes: int) -> Refusal:
    return Refusal(413, "too_large", f"The body is over the limit of {most_bytes:,} bytes, sent or decompressed.")


def _refusal_for(error: Exception) -> Refusal:
    if isinstance(error, Refusal):
        return error
    if isinstance(error, TooManyAgents):
        return Refusal(403, "too_many_agents", str(error))
    if isinstance(error, MemoryError):
        return Refusal(503, "overloaded", "The server has too little memory for this now. Nothing was stored.")
    # An integrity error here means that what the request was writing to has just been deleted.
    if isinstance(error, OperationalError | InterfaceError | IntegrityError):
        logger.warning("A request was refused, to be sent again: %s", error)
        return Refusal(503, "unavailable", "The database is unreachable, busy or out of space. Nothing was stored.")
    logger.error("An agent's request failed.", exc_info=error)
    return Refusal(500, "server_error", "The server failed. Its log has the cause.")
