"""The run hooks and the model input filter of one run."""

import inspect
import re
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import agents
from agents import AgentsException, FunctionTool, ModelSettings, RunConfig, RunHooks, ToolGuardrailFunctionOutput
from agents.models import get_default_model
from agents.run import CallModelData, ModelInputData
from agents.tool import default_tool_error_function

from runguard.engine.steps import Step
from runguard.integrations.chat import RESPONSES
from runguard.integrations.chat.links import Keys, Link, continued_run, keys_of, links
from runguard.integrations.chat.request import Request
from runguard.integrations.runs import AgentRun, recast, refusal_for, trip_in
from runguard.messages import read_messages, read_reply, tokens_of
from runguard.messages.content import field, parsed
from runguard.sdk.calls import Call, ModelCall, ToolCall
from runguard.sdk.compaction import off_the_loop_if_due
from runguard.sdk.context import current_session
from runguard.sdk.errors import BreakerTripped, contained
from runguard.values import json_of

TOOL_FAILED = re.compile(
    re.escape(default_tool_error_function(None, Exception())[:30]) + r"|Tool '\S+' timed out after"
)
"""The SDK catches a tool's exception and its timeout before any hook sees them, and leaves such a result."""
TAKES_DICT_CONFIG = "dict" in str(inspect.signature(agents.Runner.run).parameters["run_config"].annotation)


class RunStopped(BreakerTripped, AgentsException):
    """The SDK wraps any other exception from a tool's hook in a `UserError`."""


class RunWatch(RunHooks[Any]):
    """One run. It calls the program's own hooks and filter too."""

    def __init__(self, agent: Any, input: Any, options: dict[str, Any]) -> None:
        self._config = options.get("run_config")
        self._hooks = options.get("hooks") or RunHooks()
        self._filter = field(self._config, "call_model_input_filter")
        inherited = getattr(self._filter, "__self__", None)
        if isinstance(inherited, RunWatch):  # an agent used as a tool gets its caller's config
            self._filter = inherited._filter
        kept_by_server = options.get("conversation_id") or getattr(input, "_conversation_id", None)
        self._is_whole = not (
            kept_by_server or options.get("previous_response_id") or options.get("auto_previous_response_id")
        )
        # The SDK refuses a filter in just this case.
        self._filters = self._is_whole or not field(self._config, "run_handoff_input_guardrails")
        conversation = kept_by_server or field(options.get("session"), "session_id") or field(self._config, "group_id")
        conversation = conversation or continued_run(partial(_keys_in, input, options.get("previous_response_id")))
        self.run = AgentRun(conversation, agent.name, _turn_in(input))
        self._settings: ModelSettings | None = None
        self._model_call: ModelCall | None = None
        self._tool_calls: dict[object, ToolCall] = {}
        self._unstarted: dict[str, Any] = {}
        """The function calls in the last reply that no hook has seen, by id."""
        self._items: list[Any] = []
        self._said: str | None = None
        self._response: Any = None

    @staticmethod
    @contained
    def of(args: tuple[Any, ...], kwargs: dict[str, Any]) -> "RunWatch | None":
        return None if isinstance(kwargs.get("hooks"), RunWatch) else RunWatch(args[0], args[1], kwargs)

    @contained
    def wired_into(self, options: dict[str, Any]) -> dict[str, Any]:
        changes: dict[str, Any] = {"call_model_input_filter": self._filtered} if self._filters else {}
        self.run.session.framework_run = self
        if self.run.session.may_close:
            own = field(self._config, "model_settings") or {}
            self._settings = changes["model_settings"] = ModelSettings(**own) if isinstance(own, dict) else copy(own)
        # Given a dict, the SDK still owns the model provider that it makes, and closes it.
        own = self._config or ({} if TAKES_DICT_CONFIG else RunConfig())
        config = own | changes if isinstance(own, dict) else replace(own, **changes)
        return options | {"hooks": self, "run_config": config}

    def end(self, error: BaseException | None) -> None:
        for call in [self._model_call, *self._tool_calls.values()]:
            if call is not None and error is not None:
                call.fail(trip_in(error) or error)
        self._link()
        self.run.close(error)

    def unwrappable(self, trip: BreakerTripped) -> RunStopped:
        trip.partial = list(self._items)
        return recast(trip, RunStopped)

    async def on_agent_start(self, context: Any, agent: Any) -> None:
        await self._hooks.on_agent_start(context, agent)
        self._prepare_closing(agent)

    async def on_agent_end(self, context: Any, agent: Any, output: Any) -> None:
        if (trip := self.run.session.refused) is not None:
            raise self.unwrappable(trip)
        self.run.answer = output
        await self._hooks.on_agent_end(context, agent, output)

    async def on_handoff(self, context: Any, from_agent: Any, to_agent: Any) -> None:
        self._unstarted.clear()
        with suppress(BreakerTripped):  # latched for the next agent's model call
            self.run.session.handoff(to_agent.name, self._said or None)
        await self._hooks.on_handoff(context, from_agent, to_agent)

    async def on_llm_start(self, context: Any, agent: Any, system_prompt: Any, input_items: Any) -> None:
        if not self._filters:
            self._items = input_items
            self._model_call = self._list(self._begin_model(agent, None, steerable=False))
        await self._hooks.on_llm_start(context, agent, system_prompt, input_items)

    async def on_llm_end(self, context: Any, agent: Any, response: Any) -> None:
        self._finish_model(response)
        await self._hooks.on_llm_end(context, agent, response)

    async def on_tool_start(self, context: Any, agent: Any, tool: Any) -> None:
        try:
            self.begin_tool(context, tool.name)
        except BreakerTripped as trip:
            raise self.unwrappable(trip) from None
        await self._hooks.on_tool_start(context, agent, tool)

    async def on_tool_end(self, context: Any, agent: Any, tool: Any, result: Any) -> None:
        if (call := self._tool_calls.pop(_key(context, tool.name), None)) is not None:
            is_failure = isinstance(result, str) and TOOL_FAILED.match(result) is not None
            if is_failure and self.run.session.trip is not None:  # stopped inside, which is no fault of the tool's
                call.drop()
            call.finish(result, ok=not is_failure)
        await self._hooks.on_tool_end(context, agent, tool, result)
        self._prepare_closing(agent)

    @contained
    def begin_tool(self, context: Any, name: str) -> None:
        self._unstarted.pop(field(context, "tool_call_id"), None)
        if _key(context, name) not in self._tool_calls:
            call = self.run.session.begin_tool(name, parsed(field(context, "tool_arguments")), layer=__name__)
            self._tool_calls[_key(context, name)] = self._list(call)

    async def _filtered(self, data: CallModelData[Any]) -> ModelInputData:
        model_data = data.model_data if self._filter is None else self._filter(data)
        model_data = await model_data if inspect.isawaitable(model_data) else model_data
        session = self.run.session
        if self._tool_calls and data.agent.name != session.agent:
            return model_data  # a tool's agent, run by an unguarded runner, has inherited this filter
        self._items = model_data.input
        request = await off_the_loop_if_due(session.run, partial(self._request, model_data))
        self._model_call = call = self._begin_model(data.agent, request.chars() if request else None, steerable=True)
        call.enter()
        if call.closing:
            self.disable_tools(data.agent)
        items = request.items if request else model_data.input
        return replace(model_data, input=RESPONSES.steered(items, call.steering) if call.steering else items)

    @contained
    def _request(self, data: ModelInputData) -> Request:
        kept = {} if self._is_whole else {"conversation": "kept by the server"}
        body = {"input": data.input, "instructions": data.instructions, **kept}
        request = Request(RESPONSES, body, in_framework=True)
        request.shorten(self.run.session, request.messages)
        return request

    def _begin_model(self, agent: Any, chars: int | None, steerable: bool) -> ModelCall:
        if self._model_call is not None:
            self._model_call.finish()  # one that new input superseded
        self._report_turned_down()
        model = field(self._config, "model") or agent.model or get_default_model()
        name = model if isinstance(model, str) else str(field(model, "model") or type(model).__name__)
        try:
            return self.run.session.begin_model(name, steerable=steerable, agent=agent.name, input_chars=chars)
        except BreakerTripped as trip:
            raise self.unwrappable(trip) from None

    @contained
    def _report_turned_down(self) -> None:
        """No hook runs for a tool that does not exist, or that a guardrail rejects, but the next request answers it."""
        calls, self._unstarted = self._unstarted, {}
        for item in self._items if calls else ():
            if field(item, "type") == "function_call_output" and (asked := calls.get(field(item, "call_id"))):
                args, result = parsed(asked.arguments), field(item, "output")
                self.run.session.report(Step(type="tool", name=asked.name, args=args, result=result, ok=False))

    @contained
    def _finish_model(self, response: Any) -> None:
        call, self._model_call, reply = self._model_call, None, read_reply(response)
        self._said, self._response = reply.text, response
        self._unstarted = {item.call_id: item for item in response.output if item.type == "function_call"}
        # The SDK shows missing usage as zeros.
        tokens = tokens_of(response.usage if response.usage.input_tokens else None)
        if call is not None:
            if tokens["output_tokens"] is None:
                call.estimate(reply.text + "".join(json_of(asked.args) for asked in reply.calls))
            call.finish(text=reply.text, **tokens)

    @contained
    def _link(self) -> None:
        """So that a run which starts from this one's history, last response or state continues its session."""
        if self._response is not None and self.run.outermost:
            link, history = Link(self.run.session.run), read_messages(self._items)
            said = [message for message in history if message.role != "system"]
            links.add(keys_of([*said, read_reply(self._response)]), link)
            links.add(Keys(self._response.response_id), link)

    def _list(self, call: Any) -> Any:
        """Hooks run in tasks of their own, so inner layers cannot learn of the call from their context."""
        unscoped: list[Call] = self.run.session.unscoped
        unscoped.append(call)
        call.on_end = partial(unscoped.remove, call)
        return call

    @contained
    def _prepare_closing(self, agent: Any) -> None:
        """A streamed turn's settings are fixed before the filter runs, and only a guardrail can skip a tool."""
        if self._settings is None or self._tool_calls:
            return
        for tool in agent.tools:
            if isinstance(tool, FunctionTool) and _gate not in (tool.tool_input_guardrails or ()):
                tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), _gate]
        try:
            self.run.session.admit_model()
        except BreakerTripped:
            self.run.session.refused = None  # no call was refused yet, and perhaps none will be made
            self.disable_tools(agent)

    @contained
    def disable_tools(self, agent: Any) -> None:
        if self._settings is None or not (agent.tools or agent.handoffs or agent.mcp_servers):
            return
        self._settings.tool_choice = "none"
        model = field(self._config, "model") or agent.model or ""
        # The SDK resets `tool_choice` once an agent has used a tool. OpenAI's own client takes it from here too.
        if type(model).__name__.startswith("OpenAI") or (isinstance(model, str) and "/" not in model):
            extra = self._settings.extra_body or agent.model_settings.extra_body or {}
            self._settings.extra_body = {**extra, "tool_choice": "none"}


@agents.tool_input_guardrail(name="runguard")
def _gate(data: Any) -> ToolGuardrailFunctionOutput:
    """Answers a refused call, where a closing answer is to follow. It allows all in other runs."""
    session = current_session()
    watch = session and session.framework_run
    if isinstance(watch, RunWatch) and session and session.may_close:
        try:
            watch.begin_tool(data.context, data.context.tool_name)
        except BreakerTripped as trip:
            watch.disable_tools(data.agent)
            return ToolGuardrailFunctionOutput.reject_content(refusal_for(trip))
    return ToolGuardrailFunctionOutput.allow()


def _key(context: Any, name: str) -> object:
    return field(context, "tool_call_id") or name


def _keys_in(input: Any, previous_response_id: str | None) -> Keys | None:
    if responses := getattr(input, "_model_responses", None):  # a state, which ends with the calls to approve
        return keys_of([read_reply(responses[-1])])
    body = {"input": input if isinstance(input, list) else None, "previous_response_id": previous_response_id}
    return Request(RESPONSES, body, in_framework=True).keys()


def _turn_in(input: Any) -> str | None:
    """None for a run that resumes from its state."""
    last = read_messages(input if isinstance(input, str) else input[-1:] if isinstance(input, list) else [])
    return last[-1].text if last and last[-1].role == "user" else None
