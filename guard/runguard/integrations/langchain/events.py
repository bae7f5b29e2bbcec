"""Hooks a chat model's `stream_events(version="v3")`, which passes through neither `stream` nor `generate`."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, closing
from typing import Any

from langchain_core.language_models.chat_model_stream import ChatModelStream
from langchain_core.language_models.chat_models import BaseChatModel

from runguard.integrations.chat import Exchange
from runguard.integrations.chat.replies import StreamedReply
from runguard.integrations.langchain.models import abegin, begin, changed
from runguard.integrations.patches import Patches


def hook(patches: Patches) -> None:
    patches.wrap(BaseChatModel, "_iter_v2_events", _events)
    patches.wrap(BaseChatModel, "_aiter_v2_events", _aevents)


class _Unfinished(StreamedReply):
    """LangChain puts a message together only at its last event."""

    def __init__(self) -> None:
        self._events: list[Any] = []

    def add(self, chunk: Any) -> None:
        self._events.append(chunk)

    def response(self) -> Any:
        stream = ChatModelStream()
        for event in *self._events, {"event": "message-finish"}:
            stream.dispatch(event)
        return stream.output_message


def _finish_with(stream: Any, exchange: Exchange) -> None:
    """At once: the program may act on the message before the events are read to their end."""
    dispatch = stream.dispatch

    def dispatching(event: Any) -> None:
        dispatch(event)
        if stream.output_message is not None:
            exchange.finish(stream.output_message)

    stream.dispatch = dispatching


def _events(events: Any, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[Any]:
    def guarded(messages: list[Any], *, run_manager: Any, stream: Any, **settings: Any) -> Iterator[Any]:
        if (exchange := begin(model, messages, settings)) is not None:
            messages, settings = changed(exchange, settings)
            _finish_with(stream, exchange)
        source = events(messages, run_manager=run_manager, stream=stream, **settings)
        with closing(source if exchange is None else exchange.watch(source, reply=_Unfinished())) as watched:
            yield from watched

    return guarded(*args, **kwargs)


def _aevents(events: Any, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> AsyncIterator[Any]:
    async def guarded(messages: list[Any], *, run_manager: Any, stream: Any, **settings: Any) -> AsyncIterator[Any]:
        if (exchange := await abegin(model, messages, settings)) is not None:
            messages, settings = changed(exchange, settings)
            _finish_with(stream, exchange)
        source = events(messages, run_manager=run_manager, stream=stream, **settings)
        async with aclosing(source if exchange is None else exchange.awatch(source, reply=_Unfinished())) as watched:
            async for event in watched:
                yield event

    return guarded(*args, **kwargs)
