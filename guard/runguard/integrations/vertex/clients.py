"""Guards `SessionsClient` and `SessionsAsyncClient`."""

import inspect
from importlib import import_module
from typing import Any, TypeVar

from runguard.integrations.overrides import Overrides
from runguard.integrations.patches import Patches
from runguard.integrations.runs import AgentRun
from runguard.integrations.vertex.turns import Turn
from runguard.sdk import scopes
from runguard.sdk.errors import contained

Client = TypeVar("Client")


def guarded(client: Client) -> Client:
    """Guard this client's `detect_intent`, and return it. Nothing is patched."""
    is_async = inspect.iscoroutinefunction(client.detect_intent)  # type: ignore[attr-defined]
    return (_ASYNC if is_async else _SYNC).apply(client)


def reset(session: str) -> None:
    """Let a stopped conversation go on, given its name. All is forgotten but the money that it spent."""
    with scopes.session(_session_id(session)) as opened:
        opened.run.reset()


def hook_clients(patches: Patches, version: Any) -> None:
    _SYNC.hook(patches, version.SessionsClient)
    _ASYNC.hook(patches, version.SessionsAsyncClient)


def _detect_intent(wrapped: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    turn = _turn(client, *args, **kwargs)
    if turn is None:
        return wrapped(*args, **kwargs)
    with AgentRun(_session_id(turn.request.session)) as session, turn.sending(session):
        turn.response = wrapped(**kwargs | {"request": turn.request})
    return turn.response


async def _adetect_intent(wrapped: Any, client: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    turn = _turn(client, *args, **kwargs)
    if turn is None:
        return await wrapped(*args, **kwargs)
    async with AgentRun(_session_id(turn.request.session)) as session:
        with turn.sending(session):
            turn.response = await wrapped(**kwargs | {"request": turn.request})
    return turn.response


@contained
def _turn(client: Any, request: Any = None, **options: Any) -> Turn:
    module = next(kind.__module__ for kind in type(client).__mro__ if ".services.sessions." in kind.__module__)
    types = import_module(module.partition(".services.")[0])
    return Turn(types.DetectIntentRequest(request))


def _session_id(name: str) -> str:
    """The id that the caller chose, from `projects/.../sessions/ID`."""
    return name.rpartition("/sessions/")[2]


_SYNC = Overrides(detect_intent=_detect_intent)
_ASYNC = Overrides(detect_intent=_adetect_intent)
