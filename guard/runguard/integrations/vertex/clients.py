"""Guards `SessionsClient` and `SessionsAsyncClient`."""

import inspect
from functools import partial
from importlib import import_module
from itertools import chain, islice
from typing import Any, TypeVar

from runguard.integrations.overrides import Overrides
from runguard.integrations.patches import Patches
from runguard.integrations.vertex.streams import AsyncDialogue, AsyncResponses, Responses
from runguard.integrations.vertex.turns import Turn, session_id
from runguard.sdk import scopes
from runguard.sdk.errors import contained

Client = TypeVar("Client")

DETECTING, FULFILLING, STREAMING = "DetectIntentRequest", "FulfillIntentRequest", "StreamingDetectIntentRequest"


def guarded(client: Client) -> Client:
    """Guard this client's turns, and return it. Nothing is patched."""
    is_async = inspect.iscoroutinefunction(client.detect_intent)  # type: ignore[attr-defined]
    return (_ASYNC if is_async else _SYNC).apply(client)


def reset(session: str) -> None:
    """Let a stopped conversation go on, given its name. All is forgotten but the money that it spent."""
    with scopes.session(session_id(session)) as opened:
        opened.run.reset()


def hook_clients(patches: Patches, version: Any) -> None:
    _SYNC.hook(patches, version.SessionsClient)
    _ASYNC.hook(patches, version.SessionsAsyncClient)


def _send(kind: str, receive: Any, wrapped: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    if (turn := _turn(client, kind, *args, **kwargs)) is None:
        return wrapped(*args, **kwargs)
    turn.begin()
    with turn.sending():
        response = wrapped(**kwargs | {"request": turn.request})
    return receive(turn, response)


async def _asend(
    kind: str, receive: Any, wrapped: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Any:
    if (turn := _turn(client, kind, *args, **kwargs)) is None:
        return await wrapped(*args, **kwargs)
    await turn.abegin()
    with turn.sending():
        response = await wrapped(**kwargs | {"request": turn.request})
    return receive(turn, response)


def _converse(wrapped: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Waiting for the first request holds nothing up: the client itself waits for the first response."""
    requests = iter((args[0] if args else kwargs.get("requests")) or ())
    first = list(islice(requests, 1))
    if not first or (turn := _turn(client, STREAMING, *first)) is None:
        return wrapped(**kwargs | {"requests": chain(first, requests)})
    turn.begin()
    with turn.sending():
        return Responses(turn, wrapped(**kwargs | {"requests": chain([turn.request], requests)}))


async def _aconverse(wrapped: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    dialogue = AsyncDialogue(partial(_turn, client, STREAMING))
    return await dialogue.connect(partial(wrapped, **kwargs), args[0] if args else kwargs.get("requests"))


@contained
def _turn(client: Any, kind: str, request: Any = None, **options: Any) -> Turn:
    module = next(each.__module__ for each in type(client).__mro__ if ".services.sessions." in each.__module__)
    types = import_module(module.partition(".services.")[0])
    return Turn(getattr(types, kind)(request))


_SYNC = Overrides(
    detect_intent=partial(_send, DETECTING, Turn.take),
    fulfill_intent=partial(_send, FULFILLING, Turn.take),
    server_streaming_detect_intent=partial(_send, DETECTING, Responses),
    streaming_detect_intent=_converse,
)
_ASYNC = Overrides(
    detect_intent=partial(_asend, DETECTING, Turn.take),
    fulfill_intent=partial(_asend, FULFILLING, Turn.take),
    server_streaming_detect_intent=partial(_asend, DETECTING, AsyncResponses),
    streaming_detect_intent=_aconverse,
)
