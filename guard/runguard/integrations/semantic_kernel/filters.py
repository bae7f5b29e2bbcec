"""The two filters: one for the tools that a model calls, one for the steps of a process."""

from typing import Any

from runguard.integrations.runs import refusal_for
from runguard.integrations.semantic_kernel.runs import directly_in, processes
from runguard.integrations.semantic_kernel.services import awaited
from runguard.messages.content import parsed
from runguard.sdk.context import Inside, current_session
from runguard.sdk.errors import BreakerTripped
from runguard.sdk.sessions import Session
from runguard.values import text_of

LAYER = "semantic_kernel"
HANDOFF_PLUGIN, TRANSFER = "Handoff", "transfer_to_"
FAILURE = "An error occurred while invoking the function "
"""The kernel catches a tool's exception before any filter sees it, and leaves a result that starts so."""


async def tool_filter(context: Any, next: Any) -> None:
    session, asked, function = current_session(), context.function_call_content, context.function
    if session is not None:
        awaited(session).pop(asked.id, None)
        if function.plugin_name != HANDOFF_PLUGIN:
            await _run_tool(session, context, next)
            return
        if function.name.startswith(TRANSFER):
            session.branch().handoff(function.name.removeprefix(TRANSFER))
    await next(context)


async def _run_tool(session: Session, context: Any, next: Any) -> None:
    asked = context.function_call_content
    try:
        call = session.begin_tool(asked.name, parsed(asked.arguments), layer=LAYER)
    except BreakerTripped as trip:
        context.function_result.value = refusal_for(trip)  # the model call after it is refused, or is the closing one
        return
    try:
        with call.running():
            await next(context)
    except BaseException as error:
        call.fail(error)
        raise
    result = context.function_result
    value = None if result is None else result.value
    seen = value if isinstance(value, str | dict | None) else str(result)
    shown = call.finish(seen, ok=not (isinstance(value, str) and value.startswith(FAILURE)))
    if shown is not seen:
        result.value = shown


async def step_filter(context: Any, next: Any) -> None:
    process = directly_in(processes)
    if process is None:
        await next(context)
        return
    step = context.function.fully_qualified_name
    data = [value for value in context.arguments.values() if type(value).__name__ != "KernelProcessStepContext"]
    last, process.run.notes["process step"] = process.run.notes.get("process step", process.agent), step
    process.handoff(step, " ".join(map(text_of, data)) or None, via="process", agent=last)
    with Inside(process.branch()):
        await next(context)
