"""Where each chat API keeps the parts of a request. Changes are made to copies: the caller's objects stay."""

from collections.abc import Callable, Sequence
from typing import Any

from runguard.integrations.chat.replies import AnthropicReply, ChatReply, ResponsesReply, StreamedReply
from runguard.messages import Message, read_messages, read_reply, tokens_of
from runguard.messages.content import field

Body = dict[str, Any]
Shorten = Callable[[str, Any], Any]
"""Takes a call's id and its result's text."""


class Dialect:
    """OpenAI's chat completions, which most other servers speak too."""

    history = "messages"
    preamble = ""
    """The field for instructions that are no message."""
    streamed_reply: type[StreamedReply] = ChatReply
    changeable = True
    """False where the request can only be watched."""

    def messages(self, body: Body) -> list[Any]:
        return body[self.history]

    def read(self, messages: list[Any]) -> list[Message]:
        return read_messages(messages)

    def states(self, messages: Sequence[Any]) -> list[Any]:
        """For each message, the dict or the tuple of dicts that changes if the program edits it."""
        return list(messages)

    def read_reply(self, response: Any) -> tuple[Message, dict[str, Any]]:
        """The reply, and the fields of its `Step`: the token counts, at least."""
        reply = read_reply(response)
        return reply, dict(tokens_of(reply.usage))

    def from_user(self, text: str) -> Any:
        return {"role": "user", "content": text}

    def is_from_user(self, message: Any) -> bool:
        return field(message, "role") == "user"

    def previous_response(self, body: Body) -> str | None:
        return None

    def is_kept(self, body: Body) -> bool:
        """May a later request name this one's response, in place of the history?"""
        return False

    def conversation(self, body: Body) -> str | None:
        """The id of a conversation that the provider keeps."""
        return None

    def end_user(self, body: Body) -> str:
        return str(body.get("safety_identifier") or body.get("user") or "")

    def steered(self, messages: list[Any], text: str) -> list[Any]:
        return [*messages, self.from_user(text)]

    def without_tools(self, body: Body) -> Body:
        """The tools stay declared, since the history refers to them and the provider's cache holds them."""
        if body.get("functions"):
            return body | {"function_call": "none"}
        return body | {"tool_choice": "none"} if body.get("tools") else body

    def shortened(self, message: Any, shorten: Shorten) -> Any:
        if field(message, "role") != "tool":
            return message
        return _with_shorter(message, "content", field(message, "tool_call_id"), shorten)


class Responses(Dialect):
    history = "input"
    preamble = "instructions"
    streamed_reply = ResponsesReply

    def messages(self, body: Body) -> list[Any]:
        items = body.get("input") or []
        return [self.from_user(items)] if isinstance(items, str) else items

    def previous_response(self, body: Body) -> str | None:
        return body.get("previous_response_id")

    def is_kept(self, body: Body) -> bool:
        return True

    def conversation(self, body: Body) -> str | None:
        conversation = body.get("conversation")
        return field(conversation, "id") or conversation

    def shortened(self, message: Any, shorten: Shorten) -> Any:
        if field(message, "type") not in ("function_call_output", "custom_tool_call_output"):
            return message
        return _with_shorter(message, "output", field(message, "call_id"), shorten)


class Anthropic(Dialect):
    preamble = "system"
    streamed_reply = AnthropicReply

    def read_reply(self, response: Any) -> tuple[Message, dict[str, Any]]:
        """The tokens of a compaction on the server are billed, but left out of the totals."""
        reply, tokens = super().read_reply(response)
        for iteration in field(reply.usage, "iterations") or ():
            if field(iteration, "type") == "compaction":
                more: dict[str, Any] = dict(tokens_of(iteration))
                tokens = {name: (count or 0) + (more[name] or 0) for name, count in tokens.items()}
        return reply, tokens

    def previous_response(self, body: Body) -> str | None:
        return field(body.get("thread"), "previous_message_id")

    def is_kept(self, body: Body) -> bool:
        return bool(body.get("thread"))

    def end_user(self, body: Body) -> str:
        return str(field(body.get("metadata"), "user_id") or "")

    def steered(self, messages: list[Any], text: str) -> list[Any]:
        """In the last user message, after its tool results: the API wants those first."""
        content = field(messages[-1], "content")
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        return [*messages[:-1], {**messages[-1], "content": [*blocks, {"type": "text", "text": text}]}]

    def without_tools(self, body: Body) -> Body:
        return body | {"tool_choice": {"type": "none"}} if body.get("tools") or self.previous_response(body) else body

    def shortened(self, message: Any, shorten: Shorten) -> Any:
        content = field(message, "content")
        if field(message, "role") != "user" or not isinstance(content, list):
            return message
        blocks = [
            _with_shorter(block, "content", field(block, "tool_use_id"), shorten)
            if field(block, "type") == "tool_result"
            else block
            for block in content
        ]
        return {**message, "content": blocks}


def _with_shorter(result: Any, name: str, call_id: str, shorten: Shorten) -> Any:
    content = field(result, name)
    if isinstance(content, list):
        blocks = [_with_shorter(block, "text", call_id, shorten) for block in content]
        return {**result, name: blocks}
    return {**result, name: shorten(call_id, content)} if isinstance(content, str) else result


CHAT, RESPONSES, ANTHROPIC = Dialect(), Responses(), Anthropic()
