"""One form for OpenAI chat messages, Responses items, Anthropic messages and OpenTelemetry's GenAI messages."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct

from runguard.messages.content import block_text, field, first_field, parsed, text_in
from runguard.steering import PREFIX

Role = Literal["system", "user", "assistant", "tool"]
ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "control": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "tool": "tool",
    "function": "tool",
}
CALL_BLOCKS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool_call")
THOUGHT_BLOCKS = ("thinking", "redacted_thinking", "reasoning")


class ToolCall(Struct):
    id: str
    name: str
    args: Any


class Message(Struct):
    role: Role
    """Only a person's turn is "user". Our own steering, and text sent along with tool results, are "system"."""
    text: str = ""
    calls: list[ToolCall] = []
    call_id: str = ""
    """The call that a tool message answers."""
    name: str = ""
    """The speaker or the tool, where the message names one."""
    ok: bool = True
    usage: Any = None
    model: str | None = None
    """With `usage`, what a log kept of the response that brought an assistant message."""


def read_messages(items: Iterable[Any] | str) -> list[Message]:
    """A request's `messages` or `input`. Each reply is one assistant message, and each tool result one tool message.

    Raises `ValueError` for an item that is no message.
    """
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    messages: list[Message] = []
    for number, item in enumerate(items, 1):
        role, kind = field(item, "role"), field(item, "type")
        if isinstance(role, str) and role.lower() in ROLES:
            messages += _read_message(item, ROLES[role.lower()])
        elif role is None and isinstance(kind, str):
            _add_item(item, kind, messages)
        else:
            raise ValueError(f"message {number} has " + ("no role" if role is None else f"the unknown role {role!r}"))
    return messages


def read_reply(response: Any) -> Message:
    """What the model said in a chat completion (its first choice), a Responses response or an Anthropic message."""
    if choices := field(response, "choices"):
        items = [field(choices[0], "message") or {"role": "assistant"}]
    else:
        items = [response] if field(response, "role") else field(response, "output") or []
    said = [message for message in read_messages(items) if message.role == "assistant"]
    return Message(
        "assistant",
        text="\n".join(message.text for message in said if message.text),
        calls=[call for message in said for call in message.calls],
        usage=field(response, "usage"),
        model=first_field(response, "model_id", "model"),
    )


def _read_message(item: Any, role: Role) -> list[Message]:
    content, name = first_field(item, "content", "parts", "contents", "refusal"), str(field(item, "name") or "")
    if role == "tool" and field(item, "parts") is None:
        ok = not field(item, "is_error") and field(item, "status") != "error"
        return [Message(role, text_in(content), call_id=str(field(item, "tool_call_id") or ""), name=name, ok=ok)]

    message = Message(role, name=name)
    results = _read_blocks(content, message)
    if role == "assistant":
        message.calls += map(_chat_call, field(item, "tool_calls") or ())
        if (legacy := field(item, "function_call")) is not None:
            message.calls.append(_chat_call(legacy))
        message.usage, message.model = field(item, "usage"), field(item, "model")
        return [message, *results]
    if results or role == "tool" or message.text.startswith(PREFIX):
        message.role = "system"
    return [*results, message] if message.text or not results else results


def _read_blocks(content: Any, message: Message) -> list[Message]:
    """Fill in the message's text and calls. The result is the tool results among the blocks."""
    if not isinstance(content, list | tuple):
        message.text = text_in(content)
        return []
    texts, results = [], []
    for block in content:
        kind = str(field(block, "type"))
        if kind in CALL_BLOCKS:
            message.calls.append(_chat_call(block))
        elif kind.endswith("tool_result") or kind == "tool_call_response":
            text = text_in(first_field(block, "content", "response", "result"))
            call_id = str(first_field(block, "tool_use_id", "id") or "")
            results.append(Message("tool", text, call_id=call_id, ok=not field(block, "is_error")))
        elif kind not in THOUGHT_BLOCKS:
            texts.append(block_text(block))
    message.text = "\n".join(texts)
    return results


def _chat_call(call: Any) -> ToolCall:
    function = first_field(call, "function", "custom") or call
    args = parsed(first_field(function, "arguments", "input", "args"))
    return ToolCall(str(field(call, "id") or ""), str(field(function, "name") or ""), args)


def _add_item(item: Any, kind: str, messages: list[Message]) -> None:
    """The Responses API lists a reply's calls as items of their own. Reasoning and the like are skipped."""
    call_id = str(first_field(item, "call_id", "id") or "")
    if kind.endswith("_call"):
        if not messages or messages[-1].role != "assistant":
            messages.append(Message("assistant"))
        args = parsed(first_field(item, "arguments", "input", "action", "operation", "queries", "code"))
        messages[-1].calls.append(ToolCall(call_id, str(field(item, "name") or kind.removesuffix("_call")), args))
    # A tool that the provider runs has its result in the call's own item.
    result = first_field(item, "output", "results", "outputs", "error")
    if kind.endswith("_call_output") or (kind.endswith("_call") and result is not None):
        ok = field(item, "status") != "failed" and not field(item, "error")
        messages.append(Message("tool", text_in(result), call_id=call_id, ok=ok))
