"""Gives a runner the plugin, and unwraps its trips."""

import weakref
from collections.abc import AsyncIterator
from contextlib import aclosing
from copy import copy
from typing import Any, TypeVar

from google.adk.runners import Runner

from runguard.integrations.google_adk.plugin import NAME, Outcome, RunGuardPlugin, outcomes
from runguard.integrations.overrides import Overrides, unless_overridden
from runguard.integrations.patches import Patches
from runguard.integrations.runs import trip_in

AnyRunner = TypeVar("AnyRunner", bound=Runner)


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
    outcome = Outcome()
    try:
        async with aclosing(events):
            while True:
                token = outcomes.set(outcome)
                try:
                    event = await anext(events, None)
                finally:
                    outcomes.reset(token)
                if event is None:
                    return
                yield event
    except Exception as error:
        is_ours = outcome.trip is not None and str(outcome.trip) in str(error)
        if (trip := outcome.trip if is_ours else trip_in(error)) is None:
            raise
        raise trip from None
    finally:
        for end in reversed(outcome.endings):
            end()


_OVERRIDES = Overrides(run_async=lambda run_async, runner, args, kwargs: _unwrapping(run_async(*args, **kwargs)))
