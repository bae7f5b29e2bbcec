"""The spans of one trace as a tree."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from runguard.otlp.span import Span

UNNAMED_SERVICE = "unknown_service"


class Place(NamedTuple):
    """A span, and what it runs inside."""

    span: Span
    caller: Span | None
    """The nearest agent above it."""
    depth: int
    """How many agents are above it."""
    wrapper: Span | None
    """The nearest model, tool or agent span above it."""


class Trace:
    """Takes spans in any order, repeated or with their parents missing."""

    def __init__(self, spans: Iterable[Span]) -> None:
        by_id = {span.id: span for span in spans}
        self.spans = sorted(by_id.values(), key=lambda span: (span.start, -span.end, span.id))
        self.places = list(self._walk(by_id))
        """Parents come before their children."""
        self.start = self.spans[0].start

    def session(self) -> tuple[str, str]:
        """The agent and the session id that the trace belongs under. The outermost span that says so decides."""
        spans = [place.span for place in self.places] or self.spans
        root = spans[0]
        agent = next((span.agent for span in spans if span.agent), root.service or UNNAMED_SERVICE)
        conversation = next((span.conversation for span in spans if span.conversation), None)
        # With only the model client instrumented, each call is a trace of its own.
        return agent, conversation or (root.thread if not root.parent else "") or root.trace

    def _walk(self, by_id: dict[str, Span]) -> Iterator[Place]:
        children = defaultdict(list)
        for span in reversed(self.spans):
            children[span.parent if span.parent in by_id else ""].append(span)
        stack = [Place(span, None, 0, None) for span in children[""]]
        while stack:
            span, caller, depth, wrapper = place = stack.pop()
            yield place
            if span.kind == "agent":
                caller, depth = span, depth + 1
            if span.kind != "other":
                wrapper = span
            stack += (Place(child, caller, depth, wrapper) for child in children.get(span.id, ()))
