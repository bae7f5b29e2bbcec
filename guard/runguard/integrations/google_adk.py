"""Google's Agent Development Kit, through a plugin."""

import weakref
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import aclosing, contextmanager, suppress
from contextvars import ContextVar
from copy import copy
from functools import partial
from typing import Any, TypeVar

from google.adk.agents import LlmAgent
from google.adk.plugins.base_plugin import BasePlugin
from google.adk.runners import Runner
from google.genai import types

from runguard.integrations.finalizers import settle
from runguard.integrations.overrides import Overrides, unless_overridden
from runguard.integrations.patches import Patches
from runguard.integrations.runs import AgentRun, refusal_for, trip_in
from runguard.sdk.calls import ModelCall, ToolCall
from runguard.sdk.compaction import off_the_loop_if_due
from runguard.sdk.context import Inside, current, enclosing
from runguard.sdk.errors import BreakerTripped, contained
from runguard.sdk.sessions import Session
from runguard.values import json_of

AnyRunner = TypeVar("AnyRunner", bound=Runner)

NAME = "runguard"
TRANSFER_TOOL = "transfer_to_agent"
OWNERS_REMEMBERED = 10_000

_endings: ContextVar[list[Callable[[], object]] | None] = ContextVar("runguard_adk_endings", default=None)
"""How the runner's wrapper learns of the invocation that the plugin opens."""


class Invocation(AgentRun):
    def __init__(self, context: Any) -> None:
        text = _text_in(context.user_content) or None
        super().__init__(_conversation(context.session), context.agent and context.agent.name, text)
        self.models: dict[object, tuple[ModelCall, list[str]]] = {}
        self.tools: dict[object, ToolCall] = {}
        self.outside = Inside(current.get(), enclosing.get())
        self.speaker: str | None = None
        self.said: str | None = None


class RunGuardPlugin(BasePlugin):
    """For an `App` whose runner is not yours. ADK then wraps a trip in a `RuntimeError`, as its `__cause__`."""

    def __init__(self) -> None:
        super().__init__(NAME)
        self._runs: dict[str, Invocation] = {}

    async def before_run_callback(self, *, invocation_context: Any) -> None:
        if (run := contained(Invocation)(invocation_context)) is not None:
            await run.aopen()
            self._runs[invocation_context.invocation_id] = run
            # No callback tells of a run that is cancelled.
            end = weakref.finalize(
                invocation_context, settle, partial(self._end, invocation_context.invocation_id, run)
            )
            end.atexit = False
            if (endings := _endings.get()) is not None:
                endings.append(end)

    async def after_run_callback(self, *, invocation_context: Any) -> None:
        if (run := self._runs.pop(invocation_context.invocation_id, None)) is not None:
            with _with_partial(invocation_context):
                run.finish(run.said)

    async def on_run_error_callback(self, *, invocation_context: Any, error: Exception) -> None:
        if (run := self._runs.pop(invocation_context.invocation_id, None)) is not None:
            run.close(trip_in(error) or error)

    async def on_event_callback(self, *, invocation_context: Any, event: Any) -> None:
        if (run := self._runs.get(invocation_context.invocation_id)) is not None:
            if current.get() is run.session:  # the event is about to reach its reader, perhaps in this very context
                run.outside.__enter__()
            if not event.partial:
                _note(run, event)

    async def before_agent_callback(self, *, agent: Any, callback_context: Any) -> None:
        if (run := self._runs.get(callback_context.invocation_id)) is not None:
            Inside(run.session).__enter__()
            with _with_partial(callback_context):
                _enter(run, agent)

    async def before_model_callback(self, *, callback_context: Any, llm_request: Any) -> None:
        if (run := self._runs.get(callback_context.invocation_id)) is not None:
            with Inside(run.session):
                await off_the_loop_if_due(run.session.run, partial(_shorten, run.session, llm_request))
            with _with_partial(callback_context):
                _begin_model(run, callback_context, llm_request)

    async def after_model_callback(self, *, callback_context: Any, llm_response: Any) -> None:
        if (run := self._runs.get(callback_context.invocation_id)) is not None:
            _finish_model(run, callback_context, llm_response)

    async def on_model_error_callback(self, *, callback_context: Any, llm_request: Any, error: Exception) -> None:
        run = self._runs.get(callback_context.invocation_id)
        if run is not None and (running := run.models.pop(_speaker(callback_context), None)) is not None:
            call, texts = running
            call.estimate("".join(texts), failed=isinstance(error, Exception))
            call.fail(error)

    async def before_tool_callback(self, *, tool: Any, tool_args: Any, tool_context: Any) -> Any:
        run = self._runs.get(tool_context.invocation_id)
        if run is None or tool.name == TRANSFER_TOOL:
            return None
        try:
            call = run.session.begin_tool(tool.name, tool_args, layer=__name__, agent=tool_context.agent_name)
        except BreakerTripped as trip:
            return {"error": refusal_for(trip)}
        run.tools[id(tool_context)] = call
        call.enter()
        return None

    async def after_tool_callback(self, *, tool: Any, tool_args: Any, tool_context: Any, result: Any) -> None:
        run = self._runs.get(tool_context.invocation_id)
        if run is not None and (call := run.tools.pop(id(tool_context), None)) is not None:
            _finish_tool(call, result)

    async def on_tool_error_callback(self, *, tool: Any, tool_args: Any, tool_context: Any, error: Exception) -> Any:
        run, trip = self._runs.get(tool_context.invocation_id), trip_in(error)
        if run is not None and (call := run.tools.pop(id(tool_context), None)) is not None:
            call.fail(trip or error)
        return trip and {"error": refusal_for(trip)}

    def _end(self, invocation_id: str, run: Invocation) -> None:
        if self._runs.get(invocation_id) is run:
            del self._runs[invocation_id]
        run.close()


def guarded(runner: AnyRunner) -> AnyRunner:
    """A copy of the runner with the plugin, which raises a trip as itself. Nothing is patched."""
    twin = copy(runner)
    twin.plugin_manager = copy(runner.plugin_manager)
    _plug_in(twin.plugin_manager, RunGuardPlugin())
    return _OVERRIDES.apply(twin)


def hook(patches: Patches) -> None:
    plugin = RunGuardPlugin()
    managers: weakref.WeakSet[Any] = weakref.WeakSet()

    def run_async(wrapped: Any, runner: Runner, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if runner.plugin_manager.get_plugin(NAME) is None:
            _plug_in(runner.plugin_manager, plugin)
            managers.add(runner.plugin_manager)
        return _unwrapping(wrapped(*args, **kwargs))

    def unplug() -> None:
        for manager in list(managers):
            manager.plugins = [each for each in manager.plugins if each is not plugin]

    patches.wrap(Runner, "run_async", unless_overridden(run_async))
    patches.on_undo.append(unplug)


def _plug_in(manager: Any, plugin: RunGuardPlugin) -> None:
    """First, since a plugin that answers a callback hides it from those after it."""
    manager.plugins = [plugin, *(each for each in manager.plugins if each.name != NAME)]


async def _unwrapping(events: Any) -> AsyncIterator[Any]:
    endings: list[Callable[[], object]] = []
    try:
        async with aclosing(events):
            while True:
                token = _endings.set(endings)
                try:
                    event = await anext(events, None)
                finally:
                    _endings.reset(token)
                if event is None:
                    return
                yield event
    except Exception as error:
        if (trip := trip_in(error)) is None:
            raise
        raise trip from None
    finally:
        for end in reversed(endings):
            end()


_OVERRIDES = Overrides(run_async=lambda run_async, runner, args, kwargs: _unwrapping(run_async(*args, **kwargs)))


@contextmanager
def _with_partial(context: Any) -> Iterator[None]:
    try:
        yield
    except BreakerTripped as trip:
        trip.partial = [event for event in context.session.events if event.invocation_id == context.invocation_id]
        raise


_owners: OrderedDict[str, tuple[str, str]] = OrderedDict()


def _conversation(session: Any) -> str:
    """ADK's ids are unique only for one app and user. The first to use an id keeps it as it is."""
    owner = session.app_name, session.user_id
    if _owners.setdefault(session.id, owner) != owner:
        return "/".join([*owner, session.id])
    if len(_owners) > OWNERS_REMEMBERED:
        _owners.popitem(last=False)
    return session.id


def _speaker(context: Any) -> object:
    """Parallel agents each have a branch."""
    return context.agent_name, context._invocation_context.branch


@contained
def _note(run: Invocation, event: Any) -> None:
    changes = event.actions.state_delta
    run.said = _text_in(event.content) or (json_of(changes) if changes else run.said)
    if to := event.actions.transfer_to_agent:
        with suppress(BreakerTripped):  # latched for the next agent
            run.session.handoff(to, run.said, agent=event.author)
        run.speaker, run.said = to, None


@contained
def _enter(run: Invocation, agent: Any) -> None:
    """The children of a sequential, loop or custom agent are a workflow's steps."""
    sender, run.speaker = run.speaker, agent.name
    parent = agent.parent_agent
    if parent is None or isinstance(parent, LlmAgent) or type(parent).__name__ == "ParallelAgent":
        return
    said, run.said = run.said, None
    try:
        run.session.handoff(agent.name, said, via="process", agent=sender or parent.name)
    except BreakerTripped:
        if not (isinstance(agent, LlmAgent) and run.session.owes_closing):
            raise


@contained
def _shorten(session: Session, request: Any) -> None:
    config = session.run.config
    if config.max_single_result_tokens is not None or config.tools:
        request.contents = [_with_shorter_results(session, content) for content in request.contents]
    if session.run.hooks.summarise is not None:
        request.contents = session.compact(request.contents, types.UserContent)


def _with_shorter_results(session: Session, content: Any) -> Any:
    def shortened(part: Any) -> Any:
        if (answer := part.function_response) is None:
            return part
        answer = answer.model_copy(update={"response": _truncated(session, answer.name, answer.response)})
        return part.model_copy(update={"function_response": answer})

    return content.model_copy(update={"parts": [shortened(part) for part in content.parts or ()]})


def _truncated(session: Session, tool: str, result: Any) -> Any:
    """ADK makes each result a dict."""
    if not isinstance(result, dict):
        return result
    return {name: session.run.recorder.truncated(tool, value) for name, value in result.items()}


@contained
def _begin_model(run: Invocation, context: Any, request: Any) -> None:
    if (unanswered := run.models.pop(_speaker(context), None)) is not None:
        unanswered[0].drop()  # another callback answered in the model's place
    chars = len(str(request.config.system_instruction or "")) + sum(map(_chars_in, request.contents))
    call = run.session.begin_model(request.model, agent=context.agent_name, input_chars=chars)
    run.models[_speaker(context)] = call, []
    call.enter()
    if call.steering:
        request.contents = [*request.contents, types.UserContent(call.steering)]
    if call.closing and request.config.tools:
        no_calls = types.FunctionCallingConfig(mode=types.FunctionCallingConfigMode.NONE)
        request.config.tool_config = types.ToolConfig(function_calling_config=no_calls)


@contained
def _finish_model(run: Invocation, context: Any, response: Any) -> None:
    if (running := run.models.get(_speaker(context))) is None:
        return
    call, texts = running
    text, usage = _text_in(response.content), response.usage_metadata
    if usage is not None and usage.prompt_token_count is not None:  # a stream's are running totals
        step = call.step
        step.input_tokens = usage.prompt_token_count + (usage.tool_use_prompt_token_count or 0)
        step.cache_read_tokens = usage.cached_content_token_count
        # Gemini counts thoughts beside the reply, and other providers within it; the total is right for both.
        written = (usage.candidates_token_count or 0) + (usage.thoughts_token_count or 0)
        step.output_tokens = usage.total_token_count - step.input_tokens if usage.total_token_count else written
    if response.partial:
        texts.append(text)
        return
    del run.models[_speaker(context)]
    if call.step.output_tokens is None and response.content is not None:
        call.step.output_tokens = -(-_chars_in(response.content) // 4)
    failure = response.error_code if response.content is None else None
    call.finish(text=failure or text, ok=not failure, model=response.model_version)


@contained
def _finish_tool(call: ToolCall, result: Any) -> None:
    """ADK's convention for a failure is an `error` key."""
    failed = isinstance(result, dict) and (bool(result.get("error")) or result.get("isError") is True)
    call.finish(_truncated(call.session, call.step.name or "", result), ok=not failed)


def _text_in(content: Any) -> str:
    return "".join(part.text for part in (content and content.parts) or () if part.text and not part.thought)


def _chars_in(content: Any) -> int:
    chars = 0
    for part in content.parts or ():
        data = (
            part.function_call.args
            if part.function_call
            else part.function_response and part.function_response.response
        )
        chars += len(part.text or "") + (len(json_of(data)) if data else 0)
    return chars
