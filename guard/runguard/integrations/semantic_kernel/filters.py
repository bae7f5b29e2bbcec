"""The two filters: one for the tools that a model calls, one for the steps of a process."""

from typing import Any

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
    session = current_session()
    if session is None:
        await next(context)
        return
    awaited(session).pop(context.function_call_content.id, None)
    try:
        await _run(session, context, next)
    except BreakerTripped as trip:
        if session.run.config.on_stop != "answer":
            trip.partial = list(context.chat_history.messages)
            raise
        context.function_result.value = str(trip)  # every call needs an answer before the closing one


async def _run(session: Session, context: Any, next: Any) -> None:
    function = context.function
    if function.plugin_name == HANDOFF_PLUGIN:
        if function.name.startswith(TRANSFER):
            session.branch().handoff(function.name.removeprefix(TRANSFER))
        await next(context)
        return
    asked = context.function_call_content
    call = session.begin_tool(asked.name, parsed(asked.arguments), layer=LAYER)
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
