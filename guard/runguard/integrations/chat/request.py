"""What a chat request says, and how it is changed before it is sent."""

from contextvars import ContextVar
from functools import cached_property
from typing import Any

from runguard.integrations.chat.dialects import Body, Dialect
from runguard.integrations.chat.links import Keys, keys_of
from runguard.messages import Message
from runguard.messages.content import text_in
from runguard.sdk.calls import ModelCall
from runguard.sdk.sessions import Session
from runguard.values import json_of

_last_read: ContextVar[tuple[list[Any], list[Message]]] = ContextVar("runguard_last_read", default=([], []))


def _read(dialect: Dialect, items: list[Any]) -> list[Message]:
    """A loop sends its whole history each time. Only what is new in it is read."""
    items, (known, messages) = list(items), _last_read.get()
    if not (messages and messages[-1].role != "assistant" and len(items) > len(known) and items[: len(known)] == known):
        known, messages = [], []
    messages = messages + dialect.read(items[len(known) :])
    _last_read.set((items, messages))
    return messages


class Request:
    def __init__(self, dialect: Dialect, body: Body, in_framework: bool = False) -> None:
        """A framework adds instructions that the history, as the program passes it in again, does not have."""
        self._in_framework = in_framework
        self.dialect = dialect
        self.body = body
        self.original = self.items = dialect.messages(body)
        """The messages as the caller gave them, and as they will be sent."""
        if not isinstance(self.items, list | tuple):
            raise TypeError("Reading the messages would use them up.")
        try:
            self.messages = _read(dialect, self.items)
        except ValueError:  # the provider may know the role; the call still counts
            self.messages = []
        self.conversation = dialect.conversation(body)
        self._preamble = text_in(body.get(dialect.preamble))
        self._previous = dialect.previous_response(body)

    @property
    def is_whole(self) -> bool:
        """False where the provider holds the earlier messages."""
        return not (self._previous or self.conversation)

    @property
    def has_tools(self) -> bool:
        return bool(self.body.get("tools") or self.body.get("functions"))

    @property
    def ends_with_reply(self) -> bool:
        """A reply to be continued, or calls still unanswered: no message may follow it."""
        return bool(self.messages) and self.messages[-1].role == "assistant"

    @cached_property
    def answered(self) -> int:
        """How many messages there are, up to and with the last reply."""
        end = len(self.messages)
        while end and self.messages[end - 1].role != "assistant":
            end -= 1
        return end

    def keys(self) -> Keys | None:
        """Those of the reply that it continues."""
        if not self.is_whole:
            key = self._previous or self.conversation
            return Keys(key, key)
        return self._keys(self.messages[: self.answered]) if self.answered else None

    def keys_with(self, reply: Message) -> Keys:
        return self._keys([*self.messages, reply]) if self.is_whole else Keys(self.conversation)

    def chars(self) -> int:
        messages = self.messages if self.items is self.original else self.dialect.read(self.items)
        calls = [call.args for message in messages for call in message.calls]
        return (
            len(self._preamble) + sum(len(message.text) for message in messages) + len(json_of(calls) if calls else "")
        )

    def shorten(self, session: Session, known: list[Message]) -> None:
        """Truncate results and compact the history, as configured. The caller's own history keeps them whole."""
        recorder, config = session.run.recorder, session.run.config
        if config.max_single_result_tokens is not None or config.tools:
            names = {call.id: call.name for message in known for call in message.calls}

            def shorten(call_id: str, text: Any) -> Any:
                return recorder.truncated(names.get(call_id, ""), text)

            self.items = [self.dialect.shortened(item, shorten) for item in self.items]
        if session.run.hooks.summarise is not None and self.is_whole and not self.ends_with_reply:
            task = next((index for index, item in enumerate(self.items) if self.dialect.is_from_user(item)), 0)
            self.items = session.compact(self.items, self.dialect.from_user, keep=task + 1)

    def body_for(self, call: ModelCall) -> Body:
        items = self.dialect.steered(self.items, call.steering) if call.steering else self.items
        body = self.body if items == self.original else self.body | {self.dialect.history: items}
        return self.dialect.without_tools(body) if call.closing else body

    def _keys(self, history: list[Message]) -> Keys:
        if self._in_framework:
            return keys_of([message for message in history if message.role != "system"], "", "")
        return keys_of(history, self._preamble, self.dialect.end_user(self.body))
