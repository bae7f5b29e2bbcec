"""Reads a span's attributes, in OpenTelemetry's GenAI conventions or OpenInference's."""

from hashlib import blake2b
from typing import Any

from runguard.engine.steps import Step
from runguard.messages import Message, latest_steps
from runguard.otlp.prompts import prompt_in, reply_in
from runguard.otlp.span import Kind, Span
from runguard.values import count, name_of, storable, text_of

KINDS: dict[str, Kind] = {
    "chat": "model",
    "text_completion": "model",
    "generate_content": "model",
    "llm": "model",
    "execute_tool": "tool",
    "retrieval": "tool",
    "tool": "tool",
    "retriever": "tool",
    "invoke_agent": "agent",
    "agent": "agent",
}
TOKENS = {
    "input_tokens": ("gen_ai.usage.input_tokens", "llm.token_count.prompt", "gen_ai.usage.prompt_tokens"),
    "output_tokens": ("gen_ai.usage.output_tokens", "llm.token_count.completion", "gen_ai.usage.completion_tokens"),
    "cache_read_tokens": ("gen_ai.usage.cache_read.input_tokens", "llm.token_count.prompt_details.cache_read"),
    "cache_write_tokens": (
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
        "llm.token_count.prompt_details.cache_write",
    ),
}
ARGUMENTS = ("gen_ai.tool.call.arguments", "gen_ai.retrieval.query.text", "input.value")
RESULTS = ("gen_ai.tool.call.result", "gen_ai.retrieval.documents", "output.value")
MERGED_CALLS = "(merged tools)"
"""Google's ADK adds a span of this name for parallel calls, which have their own."""
Attributes = dict[str, Any]


def span_of(
    ids: tuple[bytes, bytes, bytes],
    nanoseconds: tuple[float, float],
    origin: tuple[Any, str | None],
    name: str,
    error: str | None,
    attributes: Attributes,
) -> Span:
    """From the ids of its trace, itself and its parent; its start and end; its service and scope.

    An id that is not valid comes out empty.
    """
    trace, own, parent = (
        id.hex() if len(id) == size and any(id) else "" for id, size in zip(ids, (16, 8, 8), strict=True)
    )
    start, end = (time / 1e9 if 0 < time < 2**64 else 0.0 for time in nanoseconds)
    span = Span(
        trace=trace,
        id=own,
        parent=parent,
        start=start or end,
        end=max(start, end),
        service=name_of(origin[0] or ""),
        scope=name_of(origin[1] or ""),
        kind=_kind(attributes),
        agent=_name(attributes, "gen_ai.agent.name", "agent.name"),
        conversation=_name(attributes, "gen_ai.conversation.id", "session.id"),
    )
    if span.kind == "model":
        _read_model(span, attributes)
    elif span.kind == "tool":
        _read_tool(span, name, attributes)
    elif span.kind == "agent":
        _read_agent(span, name, attributes)
    elif not parent:
        span.input = _text(attributes, "input.value") or ""
    if span.step is not None and (error is not None or "error.type" in attributes):
        span.step.ok = False
        if span.kind == "tool":
            span.step.result = span.step.result or error or _text(attributes, "error.type")
        else:
            span.step.text = span.step.text or error
    span.rewrite_text(storable)
    return span


def _kind(attributes: Attributes) -> Kind:
    if attributes.get("gen_ai.tool.name") == MERGED_CALLS:
        return "other"
    for key in "openinference.span.kind", "gen_ai.operation.name", "llm.request.type":
        if kind := KINDS.get(str(attributes.get(key)).lower()):
            return kind
    unlabelled = "openinference.span.kind" not in attributes and "gen_ai.operation.name" not in attributes
    if unlabelled and "gen_ai.tool.name" in attributes:
        return "tool"
    return "model" if unlabelled and "gen_ai.request.model" in attributes else "other"


def _read_model(span: Span, attributes: Attributes) -> None:
    prompt, reply = prompt_in(attributes), reply_in(attributes)
    span.step = _model_step(attributes, reply)
    span.step.input_chars = sum(len(message.text) for message in prompt) if prompt else None
    span.replies = sum(message.role == "assistant" for message in prompt)
    span.thread = _thread(prompt + reply)
    for call_id, step in latest_steps(prompt):
        step.args = None if step.args is None else text_of(step.args)
        step.name = step.name and name_of(step.name)
        span.prompted_by.append((name_of(call_id), step))


def _read_tool(span: Span, name: str, attributes: Attributes) -> None:
    span.call_id = _name(attributes, "gen_ai.tool.call.id", "tool.id", "tool_call.id")
    span.step = Step(
        type="tool",
        name=_name(attributes, "gen_ai.tool.name", "tool.name") or name_of(name.removeprefix("execute_tool ")),
        args=_text(attributes, *ARGUMENTS),
        result=_text(attributes, *RESULTS),
    )


def _read_agent(span: Span, name: str, attributes: Attributes) -> None:
    span.agent = span.agent or name_of(name.removeprefix("invoke_agent").strip())
    asked = [message.text for message in prompt_in(attributes) if message.role == "user"]
    span.input = asked[-1] if asked else _text(attributes, "input.value") or ""
    step = _model_step(attributes, reply_in(attributes))
    if step.input_tokens is not None or step.output_tokens is not None:
        span.step = step  # counts only for a hosted agent, whose model calls have no spans


def _model_step(attributes: Attributes, reply: list[Message]) -> Step:
    tokens: dict[str, Any] = {field: _count(_first(attributes, *keys)) for field, keys in TOKENS.items()}
    return Step(
        type="model",
        model=_name(attributes, "gen_ai.response.model", "llm.model_name", "gen_ai.request.model") or None,
        provider=_name(attributes, "gen_ai.provider.name", "llm.provider", "gen_ai.system", "llm.system") or None,
        text="\n".join(message.text for message in reply if message.text) if reply else None,
        **tokens,
    )


def _thread(history: list[Message]) -> str:
    """A history's opening, up to its first tool call. The call's random id tells like conversations apart."""
    opening = blake2b(digest_size=16)
    for message in history:
        if message.role == "user":
            opening.update(storable(message.text).encode())
        elif message.calls and message.calls[0].id:
            opening.update(storable(message.calls[0].id).encode())
            return opening.hexdigest()
    return ""


def _first(attributes: Attributes, *keys: str) -> Any:
    for key in keys:
        if (value := attributes.get(key)) is not None:
            return value
    return None


def _name(attributes: Attributes, *keys: str) -> str:
    value = _first(attributes, *keys)
    return "" if value is None else name_of(value)


def _text(attributes: Attributes, *keys: str) -> str | None:
    value = _first(attributes, *keys)
    return None if value is None else text_of(value)


def _count(value: Any) -> int | None:
    return count(int(value[:18]) if isinstance(value, str) and value.isdecimal() else value)
