"""One request to an agent, and its response."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from runguard.config.policy import row_for
from runguard.engine.steps import Step
from runguard.integrations.runs import AgentRun
from runguard.integrations.vertex.actions import MODEL, Trace, fields_of, tool_name
from runguard.sdk.errors import BreakerTripped, contained
from runguard.sdk.sessions import Session

CAUTIOUS_REQUEST_USD = 0.02
"""The platform bills by the request. `prices={"dialogflow-cx": {"request": ...}}` sets the real price."""

SPOKEN = ("text", "audio", "dtmf", "intent")
FULL_VIEW, BASIC_VIEW = 1, 2
PARTIAL = 1
OMITTED_BY_BASIC = ("diagnostic_info", "generative_info", "data_store_connection_signals")


def session_id(name: str) -> str:
    """The id that the caller chose, from `projects/.../sessions/ID`."""
    return name.rpartition("/sessions/")[2]


class Turn:
    """Begin it, send its `request` while `sending()`, and `take` each response."""

    def __init__(self, request: Any) -> None:
        """`request` is a copy of the caller's."""
        self.request, message = request, type(request).pb(request)
        asked = getattr(message, "match_intent_request", message)
        self._input = asked.query_input
        self._run = AgentRun(session_id(asked.session))
        self._view = getattr(message, "response_view", FULL_VIEW)  # not in older clients, nor for `fulfill_intent`
        if self._view != FULL_VIEW:
            message.response_view = FULL_VIEW  # no other view has the actions

    @property
    def is_open(self) -> bool:
        return self._run.is_open

    def begin(self) -> None:
        self._admit(self._run.open())

    async def abegin(self) -> None:
        self._admit(await self._run.aopen())

    @contextmanager
    def sending(self) -> Iterator[None]:
        try:
            with self._call.running():
                yield
        except BaseException as error:
            self.end(error)
            raise

    def take(self, response: Any) -> Any:
        """The response as the caller asked for it. The final one ends the turn."""
        answer, session = _answer_in(response), self._run.session
        if answer is None:
            return response
        is_last = self.is_open and getattr(answer, "response_type", None) != PARTIAL
        if is_last:
            self._report_result(session, answer.query_result)
        self._restore_view(answer.query_result)
        if is_last:
            trip = session.trip if session.run.notes.get("client tool") else None  # the one call that can be refused
            self.end(trip)
            if trip is not None:
                trip.partial = response
                raise trip
        return response

    def end(self, error: BaseException | None = None) -> None:
        """A request that the caller left or cancelled is billed too."""
        if isinstance(error, Exception):
            self._call.fail(error)
        elif not self._call.finished:
            self._call.finish(cost_usd=self._price())
        self._run.close(error)

    def _admit(self, session: Session) -> None:
        session.run.prefer(across_turns=True)
        self._report_input(session)
        try:
            self._call = session.begin_model(MODEL, steerable=False)
        except BreakerTripped as trip:
            self._run.close(trip)
            raise

    def _price(self) -> float:
        price = row_for(MODEL, self._run.session.run.config.prices).get("request")
        return CAUTIOUS_REQUEST_USD if price is None else price

    @contained
    def _report_input(self, session: Session) -> None:
        asked, kind = session.run.notes.pop("client tool", None), self._input.WhichOneof("input")
        if kind in SPOKEN and session.outer is not None and session.outer.hears_user:
            said = self._input.text.text or self._input.dtmf.digits or self._input.intent.intent
            session.record(Step(type="user", text=said))
        elif kind == "tool_call_result":
            result = self._input.tool_call_result
            failed = result.HasField("error")
            outcome = result.error.message if failed else fields_of(result.output_parameters)
            session.report(
                Step(type="tool", name=tool_name(result), args=asked and asked[1], result=outcome, ok=not failed)
            )

    @contained
    def _report_result(self, session: Session, result: Any) -> None:
        notes = session.run.notes
        client_calls = [
            each.tool_call for each in result.response_messages if each.WhichOneof("message") == "tool_call"
        ]
        if client_calls:
            notes["client tool"] = tool_name(client_calls[0]), fields_of(client_calls[0].input_parameters)
        self._call.step.cost_usd = self._price()
        run_here = [*client_calls]
        if self._input.WhichOneof("input") == "tool_call_result":
            run_here.append(self._input.tool_call_result)
        elsewhere = {(each.tool, each.action) for each in run_here}
        Trace(session, self._call, notes.setdefault("playbooks", []), elsewhere).read(result)

    def _restore_view(self, result: Any) -> None:
        if self._view != FULL_VIEW:
            for name in "trace_blocks", *(OMITTED_BY_BASIC if self._view == BASIC_VIEW else ()):
                if name in result.DESCRIPTOR.fields_by_name:
                    result.ClearField(name)


def _answer_in(response: Any) -> Any:
    """The protobuf with the `query_result`. None for what else a stream brings, such as a transcript or its end."""
    message = type(response).pb(response) if hasattr(type(response), "pb") else None
    if not hasattr(message, "detect_intent_response"):
        return message
    return message.detect_intent_response if message and message.HasField("detect_intent_response") else None
