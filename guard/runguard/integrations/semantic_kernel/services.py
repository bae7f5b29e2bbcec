"""Gates each model call of a chat service. No filter wraps those, so the service's inner methods are overridden."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

from runguard.engine.steps import Step
from runguard.integrations.chat.links import Link, links
from runguard.integrations.chat.request import Request
from runguard.integrations.runs import AgentRun
from runguard.integrations.semantic_kernel.contents import CONTENTS, calls_in
from runguard.integrations.semantic_kernel.runs import (
    RunWatch,
    conversation_of,
    directly_in,
    teams,
    user_text,
)
from runguard.messages import Message, tokens_of
from runguard.messages.content import parsed
from runguard.sdk.calls import ModelCall
from runguard.sdk.compaction import off_the_loop_if_due
from runguard.sdk.context import current_session, enclosing_call
from runguard.sdk.errors import BreakerTripped, contained
from runguard.sdk.layers import model_call_is_reported
from runguard.sdk.sessions import Session
from runguard.sdk.wrapping import Watch


def watch_completion(service: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Watch | None:
    """A service that is called with no agent around it: its history is the conversation."""
    session = current_session()
    if session is not None and (session.driven or enclosing_call() is not None):
        return None
    history = args[0] if args else kwargs["chat_history"]
    said = user_text(history.messages)
    if session is not None:
        # In the program's own session, a further one-off prompt is the program's doing.
        if session.has_chatted and not any(message.role == "assistant" for message in history.messages):
            said = None
        session.has_chatted = True
    return RunWatch(AgentRun(conversation_of(history, history.messages), None, said, shared=False))


async def complete(wrapped: Any, service: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    request = await _Request.begin(service, *args, **kwargs)
    if request is None:
        return await wrapped(*args, **kwargs)
    try:
        with request.call.running():
            replies = await wrapped(*request.arguments, **request.options)
    except BaseException as error:
        request.call.fail(error)
        raise
    request.finish(replies[:1])
    return replies


async def stream(wrapped: Any, service: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> AsyncIterator[Any]:
    request = await _Request.begin(service, *args, **kwargs)
    pieces: list[Any] = []
    source = wrapped(*request.arguments, **request.options) if request else wrapped(*args, **kwargs)
    async with aclosing(source) as chunks:
        try:
            while True:
                with request.call.running() if request else Watch().running():
                    chunk = await anext(chunks, None)
                if chunk is None:
                    break
                pieces += chunk[:1]
                yield chunk
        except BaseException as error:
            if request and not pieces:
                request.call.fail(error)
            raise
        finally:
            if request:
                request.finish(pieces)


class _Request:
    call: ModelCall

    def __init__(
        self, session: Session, service: Any, chat_history: Any, settings: Any, *rest: Any, **options: Any
    ) -> None:
        self._session, self._service = session, service
        self._history, self._settings, self._rest, self.options = chat_history, settings, rest, options
        self._request = Request(CONTENTS, {"messages": chat_history.messages}, in_framework=True)
        # A prompt inside a tool, or a team's own choice of the next speaker, is no part of the conversation.
        self._aside = enclosing_call() is not None or directly_in(teams) is not None

    @classmethod
    async def begin(cls, service: Any, *args: Any, **kwargs: Any) -> "_Request | None":
        request = cls._unless_reported(service, *args, **kwargs)
        if request is None:
            return None
        request._report_unseen_results()
        await off_the_loop_if_due(request._session.run, request._compact)
        try:
            return request._admit()
        except BreakerTripped as trip:
            trip.partial = list(request._history.messages)
            raise

    @classmethod
    @contained
    def _unless_reported(cls, *args: Any, **kwargs: Any) -> "_Request | None":
        session = current_session()
        return None if session is None or model_call_is_reported() else cls(session, *args, **kwargs)

    @property
    def arguments(self) -> tuple[Any, ...]:
        """The caller's history and settings, or changed copies."""
        history, settings, messages = self._history, self._settings, self._request.items
        if self.call.steering:
            messages = [*messages, _user_message(self.call.steering)]
        if messages is not history.messages:
            history = history.model_copy(update={"messages": messages})
        if self.call.closing:
            settings = settings.model_copy()
            self._service._reset_function_choice_settings(settings)
        return history, settings, *self._rest

    @contained
    def finish(self, pieces: list[Any]) -> None:
        """`pieces` are the reply or, from a stream, its parts."""
        if self.call.finished:
            return
        text = "".join(piece.content or "" for piece in pieces)
        calls = [call for piece in pieces for call in calls_in(piece)]
        counts = [tokens_of(piece.metadata["usage"]) for piece in pieces if piece.metadata.get("usage")]
        tokens = {name: count for each in counts for name, count in each.items() if count is not None}
        if "output_tokens" not in tokens:
            self.call.estimate(text + "".join(str(call.args or "") for call in calls))
        self.call.finish(text=None if self._aside else text, **tokens)
        calls = [call for call in calls if call.id]  # a streamed call has its id in its first piece only
        awaited(self._session).update(dict.fromkeys(call.id for call in calls))
        if not self._aside:
            links.add(self._request.keys_with(Message("assistant", text, calls)), Link(self._session.run))

    @contained
    def _report_unseen_results(self) -> None:
        """Calls with wrong arguments or names reach no filter, nor do those that the program runs itself."""
        unseen = awaited(self._session)
        items = [item for message in self._request.items for item in message.items] if unseen else []
        calls = {item.id: item for item in items if item.content_type == "function_call"}
        for item in items:
            if item.content_type == "function_result" and item.id in calls and unseen.pop(item.id, False) is None:
                ran = not getattr(self._settings.function_choice_behavior, "auto_invoke_kernel_functions", False)
                args, result = parsed(calls[item.id].arguments), str(item.result)
                self._session.report(Step(type="tool", name=calls[item.id].name, args=args, result=result, ok=ran))

    @contained
    def _compact(self) -> None:
        if not self._aside and self._session.run.hooks.summarise is not None:
            messages = self._request.items
            task = next((index for index, message in enumerate(messages) if message.role == "user"), 0)
            self._request.items = self._session.compact(messages, _user_message, keep=task + 1)

    @contained
    def _admit(self) -> "_Request":
        self.call = self._session.begin_model(
            getattr(self._settings, "ai_model_id", None) or self._service.ai_model_id,
            steerable=not self._aside,
            input_chars=self._request.chars(),
        )
        return self


def awaited(session: Session) -> dict[str, None]:
    """The ids of tool calls that the model asked for and nobody has reported."""
    waiting: dict[str, None] = session.run.notes.setdefault("semantic kernel calls", {})
    return waiting


def _user_message(text: str) -> Any:
    from semantic_kernel.contents import AuthorRole, ChatMessageContent

    return ChatMessageContent(role=AuthorRole.USER, content=text)
