"""One request of a bare chat client, from finding its session to recording its reply."""

from collections.abc import AsyncIterable, Iterable
from functools import partial
from typing import Any

from runguard.engine.steps import Step
from runguard.integrations.chat.dialects import Body, Dialect
from runguard.integrations.chat.links import Keys, Link, Voice, links
from runguard.integrations.chat.replies import StreamedReply
from runguard.integrations.chat.request import Request
from runguard.integrations.chat.streams import AsyncWatchedStream, WatchedStream
from runguard.messages import Message, latest_steps
from runguard.messages.content import field
from runguard.sdk import scopes
from runguard.sdk.calls import ModelCall
from runguard.sdk.compaction import off_the_loop_if_due
from runguard.sdk.context import Inside, current_session, enclosing_call
from runguard.sdk.errors import BreakerTripped, contained, report_fault
from runguard.sdk.layers import Asked, awaits_tool_results, is_inside_tool, model_call_is_reported
from runguard.sdk.sessions import Session
from runguard.values import json_of

UNLINKED = "steps of unlinked requests"
LAST_VOICE, VOICES_NAMED = "last voice", "voices named"


class Exchange:
    """Begin it, send its `body` while `sending()`, and pass the outcome to `finish`, `watch` or `awatch`."""

    body: Body
    """The request to send: the caller's own object, unless it had to change."""
    call: ModelCall

    @classmethod
    def begin(cls, dialect: Dialect, body: Body, provider: str | None = None, **options: Any) -> "Exchange | None":
        """None where the request is not for this layer to report: send it as it is. May raise `BreakerTripped`.

        `options` are those of `runguard.session`, for a session that it opens.
        """
        exchange = cls._unless_reported(dialect, body, provider, options)
        if exchange is not None:
            try:
                exchange._report(exchange._scope.open() if exchange._scope else None)
                exchange._shorten()
                return exchange._admit()
            except BaseException as error:
                exchange._give_up(error)
        return None

    @classmethod
    async def abegin(
        cls, dialect: Dialect, body: Body, provider: str | None = None, **options: Any
    ) -> "Exchange | None":
        exchange = cls._unless_reported(dialect, body, provider, options)
        if exchange is not None:
            try:
                exchange._report(await exchange._scope.aopen() if exchange._scope else None)
                await off_the_loop_if_due(exchange._session.run, exchange._shorten)
                return exchange._admit()
            except BaseException as error:
                exchange._give_up(error)
        return None

    @classmethod
    @contained
    def _unless_reported(cls, *request: Any) -> "Exchange | None":
        return None if model_call_is_reported() else cls(*request)

    def __init__(self, dialect: Dialect, body: Body, provider: str | None, options: dict[str, Any]) -> None:
        joined = current_session()
        self._request = request = Request(dialect, body, in_framework=joined is not None and joined.driven)
        self._provider = provider
        self._options = options
        self._scope: scopes.session | None = None
        self._opened = False
        keys = request.keys()
        self._link = keys and links.take(keys, joined.run if joined else None)
        self._voice = self._link.voice if self._link else Voice()
        if joined is not None:
            self._session = joined
        elif request.conversation:
            self._scope = scopes.session(request.conversation, **options)
        elif self._link:
            self._scope = scopes.session.resuming(self._link.run, **options)
        else:
            self._scope = scopes.session(**options)

    def sending(self) -> Inside:
        return _Sending(self)

    def finish(self, response: Any, error: BaseException | None = None) -> None:
        """`error` is what cut a stream short; what came before it was paid for."""
        if not self.call.finished:
            self._record(response, error)
            self.call.finish()  # with an estimate, if the response could not be read
            self._close(answered=error is None)

    def fail(self, error: BaseException) -> None:
        self.call.fail(error)
        self._close(answered=False)

    def watch(
        self, chunks: Iterable[Any], hide_usage: bool = False, reply: StreamedReply | None = None
    ) -> WatchedStream:
        """The same chunks. `hide_usage` drops the one with only usage, which the caller did not ask for."""
        return WatchedStream(chunks, reply or self._request.dialect.streamed_reply(), self, hide_usage)

    def awatch(
        self, chunks: AsyncIterable[Any], hide_usage: bool = False, reply: StreamedReply | None = None
    ) -> AsyncWatchedStream:
        return AsyncWatchedStream(chunks, reply or self._request.dialect.streamed_reply(), self, hide_usage)

    def _give_up(self, error: BaseException) -> None:
        """Raises the error, unless it is a fault of ours."""
        self._close(answered=False)
        if isinstance(error, BreakerTripped):
            error.partial = list(self._request.original)
        elif isinstance(error, Exception):
            report_fault("reading a chat request", error)
            return
        raise error

    def _report(self, opened: Session | None) -> None:
        """Record the tool results and the user's turn that this request brings."""
        if opened is not None:
            self._session, self._opened = opened, True
        session, request, link = self._session, self._request, self._link
        inside_tool = is_inside_tool()
        # A one-off prompt in the midst of a run, such as a tool's summary, is no part of the conversation.
        is_one_off = not link and (inside_tool or (awaits_tool_results(session.run) and not request.has_tools))
        self._aside = is_one_off or not request.dialect.changeable
        self._known = [link.reply, *request.messages] if link and link.reply else request.messages
        # A framework has reported the tools that it ran, also for a reply that came to another process.
        steps = latest_steps(self._known) if link or not session.driven else []
        self._report_tools([(call_id, step) for call_id, step in steps if step.type == "tool"])
        hears_user = session.hears_user and not inside_tool and (link is not None or not session.has_chatted)
        session.has_chatted = True
        # Text that follows tool results, such as a screenshot, is the program's, unless the run was stopped there.
        is_turn = steps and steps[-1][1].type == "user" and (steps[0][1].type == "user" or session.trip is not None)
        said = steps[-1][1].text or "" if is_turn else None
        if hears_user and said is not None and not self._is_relayed(said) and self._is_news(said):
            session.record(steps[-1][1])

    def _is_relayed(self, said: str) -> bool:
        notes = self._session.run.notes
        last = notes.get(LAST_VOICE, self._voice)
        is_from_another = self._link is not None and last is not self._voice
        is_relayed = self._session.is_relayed(said, is_from_another)
        if is_relayed and is_from_another and last.name is self._voice.name is None:
            notes[VOICES_NAMED] = number = notes.get(VOICES_NAMED, 1) + 1
            self._voice.name = f"{self._session.agent} #{number}"
        return is_relayed

    def _report_tools(self, steps: list[tuple[str, Step]]) -> None:
        asked = self._link and self._link.asked
        elsewhere = list(asked.reported) if asked else []
        if asked:
            asked.answered()
        for index, (call_id, step) in enumerate(steps):
            if call_id in elsewhere:
                elsewhere.remove(call_id)
            elif self._is_news(index, call_id):
                step.result = self._session.run.recorder.truncated(step.name or "", step.result)
                self._session.report(step)

    def _is_news(self, *step: object) -> bool:
        """A request that failed, or was refused, may be sent again."""
        if self._link is not None:
            reported = self._link.reported
        else:  # until a reply comes
            reported = self._session.run.notes.setdefault(UNLINKED, set())
        mark = hash((self._request.history.answered, *step))
        is_news = mark not in reported
        reported.add(mark)
        return is_news

    def _shorten(self) -> None:
        if not self._aside:
            with Inside(self._session, enclosing_call()):
                self._request.shorten(self._session, self._known)

    def _admit(self) -> "Exchange":
        request, link = self._request, self._link
        self.call = self._session.begin_model(
            request.body.get("model"),
            steerable=not self._aside and not request.ends_with_reply,
            agent=self._voice.name,
            provider=self._provider,
            input_chars=request.chars() + (link.prompt_chars if link and not request.is_whole else 0),
        )
        if not link and self._session.is_new_task(tuple(message.text for message in request.messages)):
            self.call.has_new_task = True
        self.body = request.body_for(self.call)
        return self

    @contained
    def _record(self, response: Any, error: BaseException | None) -> None:
        (reply, tokens), run = self._request.dialect.read_reply(response), self._session.run
        failure = error if isinstance(error, Exception) else field(response, "error")
        if tokens["output_tokens"] is None:
            self.call.estimate(reply.text + "".join(json_of(call.args) for call in reply.calls), failed=bool(failure))
        self.call.finish(text=failure or reply.text, ok=not failure, model=reply.model, **tokens)
        if failure:
            return
        run.notes.pop(UNLINKED, None)
        run.notes[LAST_VOICE] = self._voice
        link = Link(run, self._voice, prompt_chars=(self.call.step.input_chars or 0) + len(reply.text))
        if reply.calls:
            reopen = partial(scopes.session.resuming, run, **self._options) if self._opened else None
            link.asked = Asked(run, reply.calls, reopen)
        links.add(self._request.keys_with(reply), link)
        if self._request.dialect.is_kept(self._request.body):
            link.reply = Message("assistant", calls=reply.calls)
            links.add(Keys(field(response, "id")), link)

    def _close(self, answered: bool) -> None:
        if self._link and not answered:
            self._link.taken = False
        if self._opened and self._scope is not None:
            self._opened = False
            self._scope.close()


class _Sending(Inside):
    def __init__(self, exchange: Exchange) -> None:
        super().__init__(exchange.call.session, exchange.call)
        self._exchange = exchange

    def __exit__(self, *error: Any) -> None:
        super().__exit__()
        if error[1] is not None:
            self._exchange.fail(error[1])
