"""Turns the traces of one session into its steps."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from runguard.engine.steps import Step, Via, as_recorded
from runguard.messages.content import parsed
from runguard.otlp.calls import calls_in, is_echo
from runguard.otlp.span import Span
from runguard.otlp.trace import Place, Trace


class Moment(NamedTuple):
    time: float
    """Unix time."""
    key: str
    """Names the step among its session's, whichever other spans have arrived."""
    step: Step


def timeline(traces: Iterable[Trace]) -> list[Moment]:
    """The steps in the order that they finished."""
    ordered = sorted(traces, key=lambda trace: (trace.start, trace.spans[0].trace))
    calls = [calls_in(trace) for trace in ordered]
    reader = _Reader([place.span for places in calls for place in places])
    moments = [moment for pair in zip(ordered, calls, strict=True) for moment in reader.read(*pair)]
    return sorted(moments, key=lambda moment: moment.time)


class _Reader:
    def __init__(self, calls: list[Span]) -> None:
        self.traced_tools = {span.step.name for span in calls if span.step and span.kind == "tool"}
        self.traced_calls = {span.call_id for span in calls if span.call_id}
        self.told = {call_id: step for span in calls for call_id, step in span.prompted_by if call_id}
        self.last_model_call: Span | None = None
        self.begun = False

    def read(self, trace: Trace, calls: list[Place]) -> Iterator[Moment]:
        handoffs = list(_handoffs(trace, calls))
        if calls or handoffs:
            yield from self._opening(trace, calls)
            self.begun = True
        yield from (moment for moment in handoffs if moment.step.via != "return")
        first = True
        for place in calls:
            span, last = place.span, self.last_model_call
            if span.kind != "tool":
                if last is not None and is_echo(span, last):
                    continue
                if last is None or (span.replies, span.prompted_by) != (last.replies, last.prompted_by):  # no retry
                    # In a team, other agents' messages come in the user's role too.
                    yield from self._prompt(place, turns=not first and span.replies > 0 and not handoffs)
                self.last_model_call, first = span, False
            if span.step is not None:
                step = replace(_placed(self._filled(span, span.step), place), duration=round(span.end - span.start, 6))
                yield Moment(span.end, span.trace + span.id, as_recorded(step))
        yield from (moment for moment in reversed(handoffs) if moment.step.via == "return")

    def _filled(self, span: Span, step: Step) -> Step:
        """A tool's span need not hold its arguments and result, but a later prompt may."""
        told = self.told.get(span.call_id)
        if told is None or step.args is not None or step.result is not None:
            return step
        return replace(step, args=told.args, result=told.result)

    def _opening(self, trace: Trace, calls: list[Place]) -> Iterator[Moment]:
        """A trace answers one request, unless it only carries on from a tool's result."""
        root = trace.places[0].span
        first = next((place.span for place in calls if place.span.kind != "tool"), None)
        prompt = [step for _, step in first.prompted_by] if first else []
        asked = [step.text for step in prompt if step.type == "user"]
        last = self.last_model_call
        if first and last and (is_echo(first, last) or _retries(first, last)):
            return
        if asked or (not prompt and (root.input or (root.kind == "agent" and self.begun))):
            # Before the first model call, unless tool results come before the turn in its prompt.
            late = first is not None and len(asked) < len(prompt)
            time = first.start + 1e-6 if first and late else trace.start
            yield Moment(time, root.trace, Step(type="user", text=asked[-1] if asked else root.input))

    def _prompt(self, place: Place, turns: bool) -> Iterator[Moment]:
        """The steps that only a model call's prompt tells of."""
        span = place.span
        for index, (call_id, step) in enumerate(span.prompted_by):
            traced = step.name in self.traced_tools or call_id in self.traced_calls
            if turns if step.type == "user" else not traced:
                yield Moment(span.start, f"{span.trace}{span.id}.{index}", _placed(step, place))


def _retries(span: Span, last: Span) -> bool:
    return last.step is not None and not last.step.ok and span.prompted_by == last.prompted_by


def _placed(step: Step, place: Place) -> Step:
    span, caller = place.span, place.caller
    if step.type == "user":
        return step
    agent = span.agent or (caller.agent if caller else "")
    depth = place.depth if span.kind == "agent" else max(place.depth - 1, 0)
    return replace(step, agent=agent or None, depth=depth or None, args=parsed(step.args))


def _handoffs(trace: Trace, calls: list[Place]) -> Iterator[Moment]:
    """An agent that calls a model delegates to the agents under it. Under anything else, they take turns."""
    thinking = {place.caller.id for place in calls if place.caller and place.span.kind == "model"}
    latest: dict[str, Span] = {}
    for span, caller, depth, _ in trace.places:
        if span.kind != "agent":
            continue

        def handoff(sender: Span, to: Span, via: Via, depth: int, span: Span = span) -> Moment:
            time, text = (span.end, None) if via == "return" else (span.start, span.input or None)
            step = Step(type="handoff", agent=sender.agent, to=to.agent, via=via, depth=depth, text=text)
            return Moment(time, f"{span.trace}{span.id}.{via}", step)

        group = caller.id if caller else ""
        previous, latest[group] = latest.get(group), span
        if previous is not None and group not in thinking:
            if previous.agent != span.agent and previous.end <= span.start:
                yield handoff(previous, span, "transfer", depth)
        elif caller is not None:
            yield handoff(caller, span, "call", depth)
            if group in thinking:
                yield handoff(span, caller, "return", depth - 1)
