"""`install`, `uninstall` and `flush`."""

import time
from collections.abc import Callable
from typing import Any

from runguard import integrations
from runguard.config import BreakerConfig, Policy
from runguard.engine.signals.text import compile_patterns
from runguard.pricing import price_list
from runguard.sdk.client import Client, Hooks
from runguard.sdk.errors import BreakerTripped
from runguard.sdk.process import adopt, current_client, disconnect
from runguard.sdk.run import budgets_in, in_event_loop
from runguard.sdk.scopes import fields_of
from runguard.transport.agent_state import FIRST_CONFIG_S


def install(
    agent: str | None = None,
    *,
    url: str | None = None,
    api_key: str | None = None,
    on_trip: Callable[[BreakerTripped], object] | None = None,
    summarise: Callable[[str], str] | None = None,
    scrub: Callable[[str], str] | None = None,
    patch: bool = True,
    config: BreakerConfig | None = None,
    **fields: Any,
) -> None:
    """Connect to the server, if one is configured, and hook the frameworks in use. Waits a second at most.

    `fields` are those of `BreakerConfig`. `on_trip` receives each stop. `summarise` shortens a transcript when
    the prompt compounds. `scrub` removes further secrets from each text before it leaves the process.
    With `patch=False` no library is changed: wire RunGuard in through each one's own extension point.
    Calling it again replaces the earlier settings, also for open sessions; what they have used stays counted.
    """
    code, hooks = fields_of(config, fields), Hooks(on_trip, summarise)
    client = adopt(Client(agent, url, api_key, code, hooks, scrub))
    deadline = time.monotonic() + FIRST_CONFIG_S
    state = client.agent_state(client.agent)
    (integrations.hook if patch else integrations.unhook)()
    may_wait = not in_event_loop()
    if may_wait:
        state.settled.wait(state.patience_s)
    price_list.load_in_background().add_done_callback(lambda _: compile_patterns())
    if may_wait and budgets_in(Policy.of(client.layers(state, {})).config):
        price_list.wait(max(0.0, deadline - time.monotonic()))


def uninstall() -> None:
    """Restore the frameworks, send what is queued, and disconnect."""
    integrations.unhook()
    disconnect()


def flush(timeout: float = 5.0) -> bool:
    """Wait until the server has stored every step so far. False if the time ran out; the steps are kept."""
    return current_client().flush(timeout)
