"""Hooks LangChain's chat models, wherever they are called: in a graph, a chain or a loop written by hand."""

from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, closing
from typing import Any

from langchain_core.language_models.chat_models import BaseChatModel

from runguard.integrations.chat import Exchange
from runguard.integrations.chat.dialects import Body
from runguard.integrations.langchain.dialect import LANGCHAIN, ModelCallRefused
from runguard.integrations.patches import Patches
from runguard.integrations.runs import recast
from runguard.sdk.errors import BreakerTripped, contained
from runguard.sdk.layers import model_call_is_reported

PROVIDERS = {"google_genai": "google", "google_vertexai": "google", "amazon_bedrock": "aws", "mistralai": "mistral"}
"""LangChain's names, where the price list has others."""


def hook(patches: Patches) -> None:
    patches.wrap(BaseChatModel, "_generate_with_cache", _generate)
    patches.wrap(BaseChatModel, "_agenerate_with_cache", _agenerate)
    patches.wrap(BaseChatModel, "stream", _stream)
    patches.wrap(BaseChatModel, "astream", _astream)
    if "_iter_v2_events" in vars(BaseChatModel):  # older versions have no such streams
        from runguard.integrations.langchain import events

        events.hook(patches)


def begin(model: Any, messages: list[Any], settings: dict[str, Any]) -> Exchange | None:
    try:
        return (request := _request(model, messages, settings)) and Exchange.begin(LANGCHAIN, *request)
    except BreakerTripped as trip:
        raise recast(trip, ModelCallRefused) from None


async def abegin(model: Any, messages: list[Any], settings: dict[str, Any]) -> Exchange | None:
    try:
        return (request := _request(model, messages, settings)) and await Exchange.abegin(LANGCHAIN, *request)
    except BreakerTripped as trip:
        raise recast(trip, ModelCallRefused) from None


def provider_in(tracing: dict[str, Any]) -> str | None:
    provider = tracing.get("ls_provider", "")
    return PROVIDERS.get(provider, provider) or None


@contained
def _request(model: Any, messages: list[Any], settings: dict[str, Any]) -> tuple[Body, str | None] | None:
    if model_call_is_reported():
        return None
    tracing = getattr(settings.get("run_manager"), "metadata", {})  # where LangChain has already worked it out
    if "ls_model_name" not in tracing:
        tracing = model._get_ls_params(**settings) if isinstance(model, BaseChatModel) else {}
    name = tracing.get("ls_model_name") or type(model).__name__
    return {**settings, "model": name, "messages": messages}, provider_in(dict(tracing))


def changed(exchange: Exchange, kwargs: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    return exchange.body["messages"], {name: value for name, value in kwargs.items() if name in exchange.body}


def _generate(generate: Any, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    exchange = begin(model, args[0], kwargs) if args else None
    if exchange is None:
        return generate(*args, **kwargs)
    messages, kwargs = changed(exchange, kwargs)
    with exchange.sending():
        result = generate(messages, *args[1:], **kwargs)
    exchange.finish(_reply_in(result))
    return result


async def _agenerate(generate: Any, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    exchange = await abegin(model, args[0], kwargs) if args else None
    if exchange is None:
        return await generate(*args, **kwargs)
    messages, kwargs = changed(exchange, kwargs)
    with exchange.sending():
        result = await generate(messages, *args[1:], **kwargs)
    exchange.finish(_reply_in(result))
    return result


@contained
def _reply_in(result: Any) -> Any:
    return result.generations[0].message


def _stream(stream: Any, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Iterator[Any]:
    def guarded(input: Any, config: Any = None, **settings: Any) -> Iterator[Any]:
        exchange = begin(model, model._convert_input(input).to_messages(), settings)
        if exchange is None:
            yield from stream(input, config, **settings)
            return
        messages, settings = changed(exchange, settings)
        with closing(exchange.watch(stream(messages, config, **settings))) as chunks:
            yield from chunks

    return guarded(*args, **kwargs)


def _astream(stream: Any, model: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> AsyncIterator[Any]:
    async def guarded(input: Any, config: Any = None, **settings: Any) -> AsyncIterator[Any]:
        exchange = await abegin(model, model._convert_input(input).to_messages(), settings)
        if exchange is not None:
            input, settings = changed(exchange, settings)
        source = stream(input, config, **settings)
        async with aclosing(source if exchange is None else exchange.awatch(source)) as chunks:
            async for chunk in chunks:
                yield chunk

    return guarded(*args, **kwargs)
