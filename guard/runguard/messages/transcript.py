"""Turns a conversation into the steps that made it."""

from collections.abc import Iterator, Sequence

from runguard.engine.steps import Step
from runguard.messages.reading import Message, ToolCall
from runguard.messages.usage import tokens_of

UNKNOWN_TOOL = "unknown"
UNANSWERED_REMEMBERED = 100


def steps_of(messages: Sequence[Message], model: str | None = None) -> Iterator[Step]:
    """Every step of a recorded conversation. A call that has no result never finished, and is no step."""
    waiting: list[ToolCall] = []
    chars = 0
    for message in messages:
        if message.role == "assistant":
            waiting = message.calls + waiting[:UNANSWERED_REMEMBERED]
            yield Step(
                type="model",
                agent=message.name or None,
                model=message.model or model,
                text=message.text,
                input_chars=chars,
                **tokens_of(message.usage),
            )
        elif message.role != "system":
            yield _step(message, waiting)[1]
        chars += len(message.text)


def latest_steps(messages: Sequence[Message]) -> list[tuple[str, Step]]:
    """What a request adds after the model's last reply: tool steps, each with its call's id, and user turns."""
    start = len(messages)
    while start and messages[start - 1].role != "assistant":
        start -= 1
    # Some logs give each parallel call an assistant message of its own.
    first = start
    while first and messages[first - 1].role == "assistant":
        first -= 1
    waiting = [call for message in messages[first:start] for call in message.calls]
    return [_step(message, waiting) for message in messages[start:] if message.role != "system"]


def _step(message: Message, waiting: list[ToolCall]) -> tuple[str, Step]:
    if message.role == "user":
        return "", Step(type="user", text=message.text)
    call = _answered(message, waiting) or ToolCall(message.call_id, message.name, None)
    return call.id, Step(
        type="tool", name=call.name or UNKNOWN_TOOL, args=call.args, result=message.text, ok=message.ok
    )


def _answered(result: Message, waiting: list[ToolCall]) -> ToolCall | None:
    """Take the call that this result answers: by id or, where there are none, by name and order."""
    for index, call in enumerate(waiting):
        if call.id == result.call_id if call.id and result.call_id else result.name in ("", call.name):
            return waiting.pop(index)
    return None
