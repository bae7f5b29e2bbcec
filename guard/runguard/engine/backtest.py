"""Judge a stored session again, from its scores alone."""

from collections.abc import Callable, Iterable, Iterator

from runguard.config import Layers, Policy
from runguard.engine.breaker import Breaker
from runguard.engine.events import Configured, Event
from runguard.engine.verdicts import Verdict


def rejudge(
    events: Iterable[Event], edit: Callable[[Layers], Layers] = lambda layers: layers
) -> Iterator[tuple[Event, Verdict]]:
    """Each trip, with the event that causes it. With no `edit` these are the recorded ones."""
    breaker, policy = Breaker(), Policy.of(edit(Layers()))
    for event in events:
        if type(event) is Configured:
            policy = Policy.of(edit(event.layers))
            if event.fresh:
                breaker = Breaker()
        elif verdict := breaker.apply(event, policy):
            yield event, verdict
