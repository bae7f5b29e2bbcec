"""The responses of a streamed turn. All else, such as `trailing_metadata`, is the client's own stream's."""

from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from runguard.integrations.finalizers import keep_for, settle
from runguard.integrations.vertex.turns import Turn
from runguard.sdk.errors import BreakerTripped


class _Responses:
    def __init__(self, turn: Turn | None, stream: Any = None) -> None:
        self.stream = stream
        self._watch(turn)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)

    def __del__(self) -> None:
        if self.turn is not None and self.turn.is_open:
            settle(self.turn.end)

    def cancel(self) -> Any:
        self.end()
        return self.stream.cancel()

    def end(self, error: BaseException | None = None) -> None:
        self._release()
        if self.turn is not None:
            self.turn.end(None if isinstance(error, StopIteration | StopAsyncIteration) else error)

    def _watch(self, turn: Turn | None) -> None:
        self.turn, self._release = turn, keep_for(self, turn)

    def _shown(self, response: Any) -> Any:
        if self.turn is not None:
            self.turn.take(response)
            if not self.turn.is_open:
                self._release()
        return response


class Responses(_Responses):
    def __iter__(self) -> "Responses":
        return self

    def __next__(self) -> Any:
        try:
            return self._shown(next(self.stream))
        except BaseException as error:
            self.end(error)
            raise


class AsyncResponses(_Responses):
    def __aiter__(self) -> "AsyncResponses":
        return self

    async def __anext__(self) -> Any:
        return await self._receive(aiter(self.stream).__anext__)

    async def read(self) -> Any:
        return await self._receive(self.stream.read)

    async def _receive(self, receive: Callable[[], Any]) -> Any:
        try:
            return self._shown(await receive())
        except BaseException as error:
            self.end(error)
            raise


class AsyncDialogue(AsyncResponses):
    """Requests are streamed too, and the first may come only after the call has returned. The turn begins with it."""

    def __init__(self, turn_for: Callable[[Any], Turn | None]) -> None:
        super().__init__(None)
        self._turn_for = turn_for
        self._has_begun = False
        self._trip: BreakerTripped | None = None

    async def connect(self, call: Callable[..., Any], requests: Any) -> "AsyncDialogue":
        with self._raising_refusal():
            try:
                self.stream = await call(requests=requests and self._requests(requests))
            except BaseException as error:
                self.end(error)
                raise
        return self

    async def write(self, request: Any) -> None:
        try:
            await self.stream.write(await self._prepared(request))
        except BreakerTripped:
            self.cancel()
            raise

    async def _requests(self, requests: Iterable[Any] | AsyncIterable[Any]) -> AsyncIterator[Any]:
        """gRPC reads these in a task of its own, so a refusal sends nothing, and is raised in place of a response."""
        try:
            if isinstance(requests, AsyncIterable):
                async for request in requests:
                    yield await self._prepared(request)
            else:
                for request in requests:
                    yield await self._prepared(request)
        except BreakerTripped as trip:
            self._trip = trip

    async def _prepared(self, request: Any) -> Any:
        if self._has_begun:
            return request
        self._has_begun = True
        if (turn := self._turn_for(request)) is None:
            return request
        await turn.abegin()
        self._watch(turn)
        return turn.request

    async def _receive(self, receive: Callable[[], Any]) -> Any:
        with self._raising_refusal():
            return await super()._receive(receive)

    @contextmanager
    def _raising_refusal(self) -> Iterator[None]:
        try:
            yield
        finally:
            if self._trip is not None:
                raise self._trip from None
