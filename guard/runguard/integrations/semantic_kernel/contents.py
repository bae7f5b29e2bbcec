"""Reads Semantic Kernel's messages."""

from collections.abc import Sequence
from typing import Any

from runguard.integrations.chat import Dialect
from runguard.messages import Message, ToolCall
from runguard.messages.content import parsed
from runguard.messages.reading import ROLES


class _Contents(Dialect):
    def read(self, messages: list[Any]) -> list[Message]:
        return [_read(message) for message in messages]

    def states(self, messages: Sequence[Any]) -> list[Any]:
        return [(message.role, *map(vars, message.items)) for message in messages]


CONTENTS = _Contents()


def calls_in(message: Any) -> list[ToolCall]:
    calls = (item for item in message.items if item.content_type == "function_call")
    return [ToolCall(call.id or "", call.name or "", call.arguments) for call in calls]


def _read(message: Any) -> Message:
    results = [str(item) for item in message.items if item.content_type == "function_result"]
    calls = [ToolCall(call.id, call.name, parsed(call.args)) for call in calls_in(message)]
    return Message(ROLES[message.role.value], "".join(results) or message.content, calls)
