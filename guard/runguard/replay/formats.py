"""The steps in one record: a native run, a message list, or a logged request with its response."""

from typing import Any

import msgspec

from runguard.engine.steps import Step, as_recorded
from runguard.messages import read_messages, read_reply, steps_of

REQUIRED = {"tool": "name", "handoff": "to"}
EXPECTED = 'expected a run with "steps", a conversation with "messages" or "input", or OTLP with "resourceSpans"'


def is_message(value: Any) -> bool:
    """Is this one message of a conversation, or one item of a Responses input?"""
    if not isinstance(value, dict) or "steps" in value or "messages" in value:
        return False
    return "role" in value or str(value.get("type")).endswith(("_call", "_output", "reasoning", "_reference"))


def steps_in(record: Any) -> list[Step]:
    """Raises `ValueError`, which names the cause, for a record in no known format."""
    if isinstance(record, list):
        return _conversation({"messages": record}, None)
    if not isinstance(record, dict):
        raise ValueError(EXPECTED)
    if "steps" in record:
        return _native(record["steps"])
    for request in record, record.get("request"), record.get("body"):
        if isinstance(request, dict) and ("messages" in request or "input" in request):
            return _conversation(request, record.get("response"))
    raise ValueError(f"{EXPECTED}; found the keys {', '.join(map(repr, list(record)[:8])) or 'none'}")


def _native(items: Any) -> list[Step]:
    if not isinstance(items, list):
        raise ValueError('"steps" is not a list')
    steps = []
    for index, item in enumerate(items):
        if isinstance(item, dict) and item.get("ok", True) is None:
            del item["ok"]
        try:
            step = msgspec.convert(item, Step, strict=False)
        except msgspec.ValidationError as error:
            raise ValueError(f"step {index}: {error}") from None
        if step.type in REQUIRED and not getattr(step, REQUIRED[step.type]):
            raise ValueError(f'step {index}: a {step.type} step needs "{REQUIRED[step.type]}"')
        steps.append(as_recorded(step))
    return steps


def _conversation(request: dict[str, Any], response: Any) -> list[Step]:
    items = request.get("messages", request.get("input"))
    if not isinstance(items, list) and ("messages" in request or not isinstance(items, str)):
        raise ValueError("the messages are not a list")
    model = request.get("model")
    try:
        messages = read_messages(items)
        if isinstance(response, dict):
            messages.append(read_reply(response))
    except (TypeError, KeyError) as error:
        raise ValueError(f"a message is malformed: {error}") from None
    if items and not messages:
        raise ValueError("the list holds no messages")
    if any(not call.name for message in messages for call in message.calls):
        raise ValueError('a tool call has no "name"')
    return list(steps_of(messages, model if isinstance(model, str) else None))
