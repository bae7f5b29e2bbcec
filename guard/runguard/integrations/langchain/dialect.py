"""A LangChain chat model as a chat client: whoever calls it, its messages tell the conversation."""

from collections.abc import Sequence
from typing import Any

from langchain_core import exceptions
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.messages.ai import add_ai_message_chunks

from runguard.integrations.chat import Dialect
from runguard.integrations.chat.dialects import Body, Shorten
from runguard.integrations.chat.replies import StreamedReply
from runguard.messages import Message, ToolCall
from runguard.messages.content import field, text_in
from runguard.sdk.errors import BreakerTripped
from runguard.steering import PREFIX

TOOL_SETTINGS = ("tools", "tool_choice", "tool_config", "parallel_tool_calls", "functions", "function_call")


class ModelCallRefused(BreakerTripped, getattr(exceptions, "ModelError", Exception)):  # type: ignore[misc]
    """Retry middleware lets through a `ModelError` that is not retryable."""

    is_retryable = False


class Chunks(StreamedReply):
    def __init__(self) -> None:
        self._chunks: list[AIMessageChunk] = []

    def add(self, chunk: Any) -> None:
        self._chunks.append(chunk)

    def response(self) -> Any:
        return add_ai_message_chunks(*self._chunks) if self._chunks else AIMessage("")


class LangChain(Dialect):
    """A body has `model`, `messages` and the model's keywords; a response is an `AIMessage`."""

    streamed_reply = Chunks

    def read(self, messages: list[Any]) -> list[Message]:
        return [_read(message) for message in messages]

    def states(self, messages: Sequence[Any]) -> list[Any]:
        return list(map(vars, messages))

    def read_reply(self, response: Any) -> tuple[Message, dict[str, Any]]:
        reply, usage = _read(response), getattr(response, "usage_metadata", None) or {}
        reply.model = response.response_metadata.get("model_name")
        details = usage.get("input_token_details") or {}

        def cached(bucket: str) -> int:
            """A service tier prefixes the name."""
            return sum(tokens or 0 for name, tokens in details.items() if name.endswith(bucket))

        return reply, {
            "input_tokens": usage.get("input_tokens"),
            "output_tokens": usage.get("output_tokens"),
            "cache_read_tokens": cached("cache_read"),
            # Anthropic's writes may be listed only by their lifetimes.
            "cache_write_tokens": cached("cache_creation") or cached("m_input_tokens") + cached("h_input_tokens"),
            "cache_write_1h_tokens": cached("1h_input_tokens"),
            "cost_usd": usage.get("total_cost"),  # zero for a reply from LangChain's own cache
        }

    def from_user(self, text: str) -> Any:
        return HumanMessage(text)

    def is_from_user(self, message: Any) -> bool:
        return isinstance(message, HumanMessage)

    def without_tools(self, body: Body) -> Body:
        """Each provider spells `tool_choice` in its own way."""
        return {name: value for name, value in body.items() if name not in TOOL_SETTINGS}

    def shortened(self, message: Any, shorten: Shorten) -> Any:
        if not isinstance(message, ToolMessage) or not isinstance(message.content, str):
            return message
        content = shorten(message.tool_call_id, message.content)
        return message if content is message.content else message.model_copy(update={"content": content})


class Watched(LangChain):
    changeable = False


LANGCHAIN, WATCHED = LangChain(), Watched()


def _read(message: BaseMessage) -> Message:
    text = message.content if isinstance(message.content, str) else None
    if isinstance(message, AIMessage):
        calls = [ToolCall(call["id"] or "", call["name"], call["args"]) for call in message.tool_calls]
        calls += [ToolCall(bad["id"] or "", bad["name"] or "", bad["args"]) for bad in message.invalid_tool_calls]
        return Message("assistant", str(message.text) if text is None else text, calls)
    text = text_in(message.content) if text is None else text
    if isinstance(message, ToolMessage):
        return Message("tool", text, call_id=message.tool_call_id, ok=message.status != "error")
    return Message("system" if isinstance(message, SystemMessage) or text.startswith(PREFIX) else "user", text)


def messages_in(state: Any) -> list[Any] | None:
    """A graph's input, state or update, where it follows the convention of a `messages` key."""
    messages = state if isinstance(state, list) else field(state, "messages")
    return messages if isinstance(messages, list) or messages is None else [messages]


def said_in(message: Any) -> str:
    """The text of a message, in any form that LangChain accepts."""
    content = message[-1] if isinstance(message, tuple) else field(message, "content")
    return text_in(message if content is None else content)
