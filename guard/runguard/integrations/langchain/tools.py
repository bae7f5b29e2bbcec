"""Reports LangChain's tool calls, and hooks its tools."""

import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools.base import BaseTool

from runguard.integrations.langchain.dialect import messages_in, said_in
from runguard.integrations.patches import Patches
from runguard.integrations.runs import refusal_for, trip_in
from runguard.messages.content import text_in
from runguard.sdk.calls import ToolCall
from runguard.sdk.errors import BreakerTripped, contained
from runguard.sdk.joining import join_tool


def hook(patches: Patches) -> None:
    patches.wrap(BaseTool, "run", _run)
    patches.wrap(BaseTool, "arun", _arun)


def run_tool(layer: str, name: str, args: Any, call_id: str | None, run: Callable[[], Any]) -> Any:
    call = None
    try:
        if (call := join_tool(layer, name, args)) is None:
            return run()
        with call.running():
            result = run()
    except BaseException as error:
        return _failed(call, error, name, call_id)
    return _or(finish(call, result), result)


async def arun_tool(layer: str, name: str, args: Any, call_id: str | None, run: Callable[[], Awaitable[Any]]) -> Any:
    call = None
    try:
        if (call := join_tool(layer, name, args)) is None:
            return await run()
        with call.running():
            result = await run()
    except BaseException as error:
        return _failed(call, error, name, call_id)
    return _or(finish(call, result), result)


@contained
def finish(call: ToolCall, result: Any) -> Any:
    """The result for the model, if that is another."""
    if isinstance(result, ToolMessage):
        text = text_in(result.content)
        shorter = call.finish(text, ok=result.status != "error")
        is_cut = shorter is not text and isinstance(result.content, str)
        return result.model_copy(update={"content": shorter}) if is_cut else None
    if not hasattr(result, "goto"):
        return call.finish(result)
    # A LangGraph command. One that sends the parent graph elsewhere is how its agents hand over.
    if result.graph is not None and isinstance(result.goto, str):
        call.drop()
        with suppress(BreakerTripped):  # latched for the next agent
            call.session.branch().handoff(result.goto, depth=max(0, call.session.depth - 1))
    else:
        messages = messages_in(result.update)
        call.finish(said_in(messages[-1]) if messages else result.update)
    return None


def fail(call: ToolCall, error: BaseException) -> None:
    if is_control_flow(error):
        call.put_off()
    else:
        call.fail(error)


def is_control_flow(error: BaseException | None) -> bool:
    """LangGraph interrupts a run, and leaves a subgraph, by raising."""
    errors = sys.modules.get("langgraph.errors")
    return errors is not None and isinstance(error, errors.GraphBubbleUp)


def _failed(call: ToolCall | None, error: BaseException, name: str, call_id: str | None) -> ToolMessage:
    """A stop becomes the call's result, so that the thread can go on later; the next model call raises it."""
    trip = trip_in(error)
    if call is not None:
        fail(call, trip or error)
        call.session.refused = trip or call.session.refused
    if trip is None or call_id is None:
        raise error
    return ToolMessage(refusal_for(trip), tool_call_id=call_id, name=name, status="error")


def _or(changed: Any, result: Any) -> Any:
    return result if changed is None else changed


@contained
def _arguments(tool: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Those that the model gave, without the injected state."""
    given = args[0] if args else kwargs.get("tool_input")
    return tool._filter_injected_args(given) if isinstance(given, dict) else given


def _run(run: Any, tool: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    arguments, call_id = _arguments(tool, args, kwargs), kwargs.get("tool_call_id")
    return run_tool(__name__, tool.name, arguments, call_id, lambda: run(*args, **kwargs))


def _arun(run: Any, tool: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    arguments, call_id = _arguments(tool, args, kwargs), kwargs.get("tool_call_id")
    return arun_tool(__name__, tool.name, arguments, call_id, lambda: run(*args, **kwargs))
