"""What a chat request says, and how it is changed before it is sent."""

from typing import Any

from runguard.integrations.chat.dialects import Body, Dialect
from runguard.integrations.chat.history import History, read_history
from runguard.integrations.chat.links import Keys, Trail
from runguard.messages import Message
from runguard.messages.content import text_in
from runguard.sdk.calls import ModelCall
from runguard.sdk.sessions import Session


class Request:
    def __init__(self, dialect: Dialect, body: Body, in_framework: bool = False) -> None:
        self.dialect = dialect
        self.body = body
        self.original = self.items = dialect.messages(body)
        """The messages as the caller gave them, and as they will be sent."""
        if not isinstance(self.items, list | tuple):
            raise TypeError("Reading the messages would use them up.")
        try:
            self.history = read_history(dialect, self.items, in_framework)
        except ValueError:  # the provider may know the role; the call still counts
            self.history = History(in_framework)
        self.messages = self.history.messages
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

    def keys(self) -> Keys | None:
        """Those of the reply that it continues."""
        if not self.is_whole:
            key = self._previous or self.conversation
            return Keys(key, key)
        answered = self.history.answered
        return self._keys(self.history.answered_trail, self.messages[answered - 1]) if answered else None

    def keys_with(self, reply: Message) -> Keys:
        return self._keys(self.history.trail.after(reply), reply) if self.is_whole else Keys(self.conversation)

    def chars(self) -> int:
        sent = self.history
        if self.items is not self.original:
            sent = self.history.shortened = (sent.shortened or History()).followed_by(self.dialect, self.items)
        return len(self._preamble) + sent.chars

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

    def _keys(self, trail: Trail, reply: Message) -> Keys:
        if self.history.in_framework:
            return trail.keys(reply)
        return trail.keys(reply, self._preamble, self.dialect.end_user(self.body))
