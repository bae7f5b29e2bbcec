"""Orchestrations. Their actors run in the runtime's tasks, after `invoke` returns, so each is bound to the session."""

import asyncio
import inspect
from typing import Any

from wrapt import ObjectProxy

from runguard.engine.steps import Step
from runguard.integrations.overrides import Overrides
from runguard.integrations.patches import Patches
from runguard.integrations.runs import AgentRun
from runguard.integrations.semantic_kernel.runs import teams, user_text
from runguard.sdk.context import Inside

_closers: set["asyncio.Task[None]"] = set()


class _Runtime(ObjectProxy):
    """The caller's runtime, as one invocation registers its actors with it."""

    def __init__(self, runtime: Any, run: AgentRun) -> None:
        super().__init__(runtime)
        self._self_run = run

    async def register_factory(self, type: Any, agent_factory: Any, **options: Any) -> Any:
        async def bound() -> Any:
            actor = agent_factory()
            return _bind(await actor if inspect.isawaitable(actor) else actor, self._self_run)

        return await self.__wrapped__.register_factory(type, bound, **options)


def _bind(actor: Any, run: AgentRun) -> Any:
    handle, ask_human = actor.on_message_impl, getattr(actor, "_call_human_response_function", None)

    async def handle_in_session(message: Any, ctx: Any) -> Any:
        with Inside(run.session):
            return await handle(message, ctx)

    async def hear_human() -> Any:
        assert ask_human is not None
        message = await ask_human()
        run.session.record(Step(type="user", text=user_text(message)))
        return message

    actor.on_message_impl = handle_in_session
    if ask_human is not None:
        actor._call_human_response_function = hear_human
    return actor


async def _invoke(wrapped: Any, orchestration: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    given = dict(zip(("task", "runtime"), args, strict=False)) | kwargs
    run = AgentRun(None, None, user_text(given["task"]))
    teams.add(await run.aopen())
    try:
        result = await wrapped(**given | {"runtime": _Runtime(given["runtime"], run)})
    except BaseException as error:
        run.close(error)
        raise
    closer = asyncio.create_task(_close_when_done(run, result))
    _closers.add(closer)  # the loop holds tasks only weakly
    closer.add_done_callback(_closers.discard)
    return result


async def _close_when_done(run: AgentRun, result: Any) -> None:
    try:
        await result.event.wait()
    finally:
        run.answer = None if result.value is None else str(result.value)
        run.close(result.exception)


ORCHESTRATION = Overrides(invoke=_invoke)


def hook(patches: Patches) -> None:
    from semantic_kernel.agents.orchestration.orchestration_base import OrchestrationBase

    ORCHESTRATION.hook(patches, OrchestrationBase)
