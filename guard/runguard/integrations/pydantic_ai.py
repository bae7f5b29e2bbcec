"""Pydantic AI, through a capability."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pydantic_ai import Agent, ApprovalRequired, CallDeferred, ModelRequest, RunContext, UserPromptPart
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.models.wrapper import WrapperModel

from runguard.engine.steps import Step
from runguard.integrations.patches import Patches, TooOld
from runguard.integrations.runs import AgentRun, refusal_for, trip_in
from runguard.messages.content import field, parsed
from runguard.sdk.calls import ModelCall
from runguard.sdk.compaction import off_the_loop_if_due
from runguard.sdk.context import current_session
from runguard.sdk.errors import BreakerTripped, contained
from runguard.sdk.joining import join_tool
from runguard.sdk.layers import model_call_is_reported
from runguard.sdk.sessions import Session
from runguard.values import text_of

if not hasattr(AbstractCapability, "get_wrapper_model"):
    raise TooOld("RunGuard needs a newer Pydantic AI, whose capabilities have `get_wrapper_model`.")


class _Unstarted(dict[str, Any]):
    """The calls in a run's last reply that have not reached a tool, by id."""


@dataclass
class RunGuard(AbstractCapability[Any]):
    """`Agent(model, capabilities=[RunGuard()])`."""

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")

    async def wrap_run(self, ctx: RunContext[Any], *, handler: Any) -> Any:
        run = AgentRun(field(ctx, "conversation_id"), field(field(ctx, "agent"), "name"), _text_in(ctx.prompt))
        async with run as session:
            session.framework_run = _Unstarted()
            try:
                result = await handler()
                run.finish(result.output)
            except BaseException as error:
                if (trip := trip_in(error)) is None:
                    raise
                raise trip from None
        return result

    def get_wrapper_model(self, model: Any) -> Any:
        return _GuardedModel(model)

    async def wrap_tool_execute(
        self, ctx: RunContext[Any], *, call: Any, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        running = None
        _unstarted(current_session()).pop(call.tool_call_id, None)
        try:
            if (running := join_tool(__name__, call.tool_name, args)) is None:
                return await handler(args)
            with running.running():
                result = await handler(args)
        except BaseException as error:
            trip = trip_in(error)
            if running is not None and isinstance(error, ApprovalRequired | CallDeferred):
                running.put_off()
            elif running is not None:
                running.fail(trip or error)
            if trip is None:
                raise
            trip.partial = list(ctx.messages)
            return refusal_for(trip)
        return running.finish(result)


class _GuardedModel(WrapperModel):
    async def request(self, messages: Any, model_settings: Any, model_request_parameters: Any) -> Any:
        call, messages, model_settings = await self._begin(messages, model_settings)
        if call is None:
            return await super().request(messages, model_settings, model_request_parameters)
        try:
            with call.running():
                response = await super().request(messages, model_settings, model_request_parameters)
        except BaseException as error:
            call.fail(error)
            raise
        _finish(call, response)
        return response

    @asynccontextmanager
    async def request_stream(
        self, messages: Any, model_settings: Any, model_request_parameters: Any, run_context: Any = None
    ) -> AsyncIterator[Any]:
        call, messages, model_settings = await self._begin(messages, model_settings)
        opening = super().request_stream(messages, model_settings, model_request_parameters, run_context)
        async with AsyncExitStack() as stack:
            if call is None:
                yield await stack.enter_async_context(opening)
                return
            try:
                with call.running():
                    stream = await stack.enter_async_context(opening)
            except BaseException as error:
                call.fail(error)
                raise
            try:
                yield stream
            finally:
                _finish(call, contained(stream.get)())

    async def _begin(self, history: list[Any], settings: Any) -> tuple[ModelCall | None, list[Any], Any]:
        session = current_session()
        if session is None or model_call_is_reported():
            return None, history, settings
        _report_turned_down(session, history)
        messages = await off_the_loop_if_due(session.run, partial(_compacted, session, history)) or history
        try:
            call = session.begin_model(self.model_name, provider=self.system, input_chars=_chars_in(messages))
        except BreakerTripped as trip:
            trip.partial = list(history)
            raise
        if call.steering:
            messages = _steered(messages, call.steering) or messages
        return call, messages, {**(settings or {}), "tool_choice": "none"} if call.closing else settings


def hook(patches: Patches) -> None:
    patches.wrap(Agent, "iter", _iter)


def _iter(iterate: Any, agent: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    capabilities = list(kwargs.get("capabilities") or ())
    if _is_unguarded(agent, capabilities):
        kwargs = kwargs | {"capabilities": [*capabilities, RunGuard()]}
    return iterate(*args, **kwargs)


@contained
def _is_unguarded(agent: Any, for_this_run: list[Any]) -> bool:
    capabilities = list(for_this_run)
    agent.root_capability.apply(capabilities.append)
    return not any(isinstance(capability, RunGuard) for capability in capabilities)


@contained
def _finish(call: ModelCall, response: Any) -> None:
    try:
        usage, text = response.usage, response.text or ""
        _unstarted(call.session).update({asked.tool_call_id: asked for asked in response.tool_calls})
        # Pydantic AI shows a missing count as zero, and a stream that was cut short has counted no output.
        if usage.unmeasured_requests or not usage.input_tokens or response.state != "complete":
            call.estimate(text + "".join(text_of(part.args) for part in response.tool_calls))
            call.step.output_tokens = max(call.step.output_tokens or 0, usage.output_tokens)
        else:
            call.step.output_tokens = usage.output_tokens
        call.finish(
            text=text,
            model=response.model_name,
            input_tokens=usage.input_tokens or None,
            cache_read_tokens=usage.cache_read_tokens,
            cache_write_tokens=usage.cache_write_tokens,
            cache_write_1h_tokens=field(usage, "cache_write_1h_tokens"),
        )
    finally:
        call.finish()


def _unstarted(session: Session | None) -> _Unstarted:
    calls = session and session.framework_run
    return calls if isinstance(calls, _Unstarted) else _Unstarted()


@contained
def _report_turned_down(session: Session, history: list[Any]) -> None:
    """No hook runs for a call with a wrong name or wrong arguments, but the next request answers it."""
    if calls := _unstarted(session):
        for part in history[-1].parts:
            asked = calls.get(field(part, "tool_call_id"))
            if asked is not None and field(part, "outcome") != "success":
                step = Step(type="tool", name=asked.tool_name, args=parsed(asked.args), result=part.content, ok=False)
                session.report(step)
        calls.clear()


@contained
def _compacted(session: Session, messages: list[Any]) -> list[Any]:
    if session.run.hooks.summarise is None:
        return messages
    shorter = session.compact(messages, lambda text: ModelRequest([UserPromptPart(text)]))
    # Instructions are read from the latest request.
    return [*shorter[:-1], replace(shorter[-1], instructions=messages[-1].instructions)]


@contained
def _steered(messages: list[Any], text: str) -> list[Any]:
    return [*messages[:-1], replace(messages[-1], parts=[*messages[-1].parts, UserPromptPart(text)])]


@contained
def _chars_in(messages: list[Any]) -> int:
    chars = len(getattr(messages[-1], "instructions", None) or "")
    for message in messages:
        for part in message.parts:
            said = getattr(part, "content", None) or getattr(part, "args", None)
            chars += len(said if type(said) is str else _text_in(said) or "")
    return chars


def _text_in(content: Any) -> str | None:
    """Without images and files, whose bytes say nothing about tokens."""
    if isinstance(content, list | tuple):
        return "\n".join(text_of(item) for item in content if not hasattr(item, "media_type"))
    return None if content is None or hasattr(content, "media_type") else text_of(content)
