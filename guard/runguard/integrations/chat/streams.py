"""Passes a stream's chunks on, and records the reply when the stream ends, fails, is closed or is dropped."""

from typing import TYPE_CHECKING, Any

from runguard.integrations.chat.replies import StreamedReply
from runguard.integrations.finalizers import keep_for, settle
from runguard.messages.content import field
from runguard.sdk.errors import contained, report_fault

if TYPE_CHECKING:
    from runguard.integrations.chat.exchange import Exchange


class _Watched:
    def __init__(self, chunks: Any, reply: StreamedReply, exchange: "Exchange", hide_usage: bool) -> None:
        self._reply, self._exchange, self._hide_usage = reply, exchange, hide_usage
        self._reading = self._begun = False
        self._release = keep_for(self, exchange.call.session.run)
        self._chunks: Any = aiter(chunks) if hasattr(self, "__anext__") else iter(chunks)

    def abandon(self) -> None:
        """The caller has left. Clients also close a stream as they read its end; that is not this."""
        if not self._reading:
            self._end(None)

    def __del__(self) -> None:
        if not self._exchange.call.finished:
            settle(self.abandon)

    def _shows(self, chunk: Any) -> bool:
        self._reading, self._begun = False, True
        try:
            self._reply.add(chunk)
        except Exception as error:
            report_fault("reading a stream", error)
        return not (self._hide_usage and not field(chunk, "choices") and field(chunk, "usage"))

    def _end(self, error: BaseException | None) -> None:
        self._reading = False
        self._release()
        if self._exchange.call.finished:
            return
        if isinstance(error, StopIteration | StopAsyncIteration):
            error = None
        if error is not None and not self._begun:
            self._exchange.fail(error)
        else:
            self._exchange.finish(contained(self._reply.response)(), error)


class WatchedStream(_Watched):
    def __iter__(self) -> "WatchedStream":
        return self

    def __next__(self) -> Any:
        while True:
            self._reading = True
            try:
                with self._exchange.call.running():
                    chunk = next(self._chunks)
            except BaseException as error:
                self._end(error)
                raise
            if self._shows(chunk):
                return chunk

    def close(self) -> None:
        self.abandon()
        if hasattr(self._chunks, "close"):
            self._chunks.close()


class AsyncWatchedStream(_Watched):
    def __aiter__(self) -> "AsyncWatchedStream":
        return self

    async def __anext__(self) -> Any:
        while True:
            self._reading = True
            try:
                with self._exchange.call.running():
                    chunk = await anext(self._chunks)
            except BaseException as error:
                self._end(error)
                raise
            if self._shows(chunk):
                return chunk

    async def aclose(self) -> None:
        self.abandon()
        if hasattr(self._chunks, "aclose"):
            await self._chunks.aclose()
