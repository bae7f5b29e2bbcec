"""One `detect_intent` request and its response."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from runguard.config.policy import row_for
from runguard.engine.steps import Step
from runguard.integrations.vertex.actions import MODEL, Trace, fields_of, tool_name
from runguard.sdk.calls import ModelCall
from runguard.sdk.errors import contained
from runguard.sdk.sessions import Session

CAUTIOUS_REQUEST_USD = 0.02
"""The platform bills by the request. `prices={"dialogflow-cx": {"request": ...}}` sets the real price."""

SPOKEN = ("text", "audio", "dtmf", "intent")
FULL_VIEW, BASIC_VIEW = 1, 2
OMITTED_BY_BASIC = ("diagnostic_info", "generative_info", "data_store_connection_signals")


class Turn:
    def __init__(self, request: Any) -> None:
        """`request` is a copy of the caller's."""
        self.request = request
        self.response: Any = None
        self._input = type(request).pb(request).query_input
        self._view, request.response_view = request.response_view, FULL_VIEW  # no other view has the actions

    @contextmanager
    def sending(self, session: Session) -> Iterator[None]:
        session.run.prefer(across_turns=True)
        self._report_input(session)
        call = session.begin_model(MODEL, steerable=False)
        try:
            with call.running():
                yield
        except BaseException as error:
            call.fail(error)
            raise
        self._report_response(session, call)
        if session.run.notes.get("client tool") and (trip := session.trip):  # the one call that can still be refused
            trip.partial = self.response
            raise trip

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
    def _report_response(self, session: Session, call: ModelCall) -> None:
        result, notes = type(self.response).pb(self.response).query_result, session.run.notes
        client_calls = [message.tool_call for message in result.response_messages if message.HasField("tool_call")]
        if client_calls:
            notes["client tool"] = tool_name(client_calls[0]), fields_of(client_calls[0].input_parameters)
        try:
            price = row_for(MODEL, session.run.config.prices).get("request")
            call.step.cost_usd = CAUTIOUS_REQUEST_USD if price is None else price
            run_here = (*client_calls, self._input.tool_call_result)
            elsewhere = {(each.tool, each.action) for each in run_here if each.tool or each.action}
            Trace(session, call, notes.setdefault("playbooks", []), elsewhere).read(result)
        finally:
            call.finish()
            self._restore_view(result)

    def _restore_view(self, result: Any) -> None:
        if self._view != FULL_VIEW:
            for name in "trace_blocks", *(OMITTED_BY_BASIC if self._view == BASIC_VIEW else ()):
                if name in result.DESCRIPTOR.fields_by_name:
                    result.ClearField(name)
