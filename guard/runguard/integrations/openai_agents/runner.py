"""Opens a session for each run, and wires a watch into it."""

import asyncio
from typing import Any

from agents.run import AgentRunner

from runguard.integrations.openai_agents.watch import RunWatch
from runguard.integrations.patches import Patches
from runguard.integrations.runs import trip_in
from runguard.messages.content import first_field
from runguard.sdk.context import Inside
from runguard.sdk.errors import contained


class GuardedRunner(AgentRunner):
    """`agents.run.set_default_agent_runner(GuardedRunner())` guards every `Runner` call, agents as tools included."""

    async def run(self, *args: Any, **kwargs: Any) -> Any:
        return await _run(super().run, self, args, kwargs)

    def run_streamed(self, *args: Any, **kwargs: Any) -> Any:
        return _run_streamed(super().run_streamed, self, args, kwargs)


def hook(patches: Patches) -> None:
    patches.wrap(AgentRunner, "run", _run)
    patches.wrap(AgentRunner, "run_streamed", _run_streamed)


async def _run(run: Any, runner: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    watch = RunWatch.of(args, kwargs)
    if watch is None:
        return await run(*args, **kwargs)
    session = await watch.run.aopen()
    try:
        with Inside(session):
            result = await run(*args, **watch.wired_into(kwargs) or kwargs)
    except BaseException as error:
        watch.end(error)
        if (trip := trip_in(error)) is not None and trip is not error:
            raise watch.unwrappable(trip) from None
        raise
    watch.end(None)
    return result


def _run_streamed(run: Any, runner: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    watch = RunWatch.of(args, kwargs)
    if watch is None:
        return run(*args, **kwargs)
    session = watch.run.open()
    try:
        with Inside(session):
            result = run(*args, **watch.wired_into(kwargs) or kwargs)
    except BaseException as error:
        watch.end(error)
        raise
    _end_with_its_task(watch, result)
    return result


@contained
def _end_with_its_task(watch: RunWatch, result: Any) -> None:
    first_field(result, "run_loop_task", "_run_impl_task").add_done_callback(
        lambda task: watch.end(asyncio.CancelledError() if task.cancelled() else task.exception())
    )
