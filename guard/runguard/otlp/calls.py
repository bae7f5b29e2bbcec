"""Finds each model and tool call of a trace once, however many layers reported it."""

from itertools import zip_longest

from msgspec.structs import replace

from runguard.otlp.span import Span
from runguard.otlp.trace import Place, Trace

INHERITED = ("model", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "text")


def calls_in(trace: Trace) -> list[Place]:
    """In order of their start. Where spans nest, the innermost is the call: parents repeat their children's usage."""
    repeated: set[str] = set()
    holding_models: set[str] = set()
    calls = []
    for place in reversed(trace.places):
        span, wrapper = place.span, place.wrapper
        counts = span.step is not None and span.id not in (holding_models if span.kind == "agent" else repeated)
        if wrapper is not None and span.kind != "other":
            if span.id in holding_models or (span.step and span.kind != "tool"):
                holding_models.add(wrapper.id)
            if _same_call(span, wrapper):
                span = span if wrapper.id in repeated else _completed(span, wrapper)
                repeated.add(wrapper.id)
        if counts:
            calls.append(place._replace(span=span))
    calls.sort(key=lambda place: (place.span.start, -place.span.end, place.span.id))
    return [_replied(call, following) for call, following in zip_longest(calls, calls[1:])]


def is_echo(span: Span, earlier: Span) -> bool:
    """Is this the same model call, seen by a second instrumentation that did not nest its span under the first's?"""
    step, other = span.step, earlier.step
    return (
        step is not None
        and other is not None
        and span.scope != earlier.scope
        and earlier.start <= span.start <= span.end <= earlier.end
        and (step.input_tokens, step.output_tokens) == (other.input_tokens, other.output_tokens)
    )


def _replied(call: Place, following: Place | None) -> Place:
    """Some frameworks keep a model call's span open while they run its tools. The call was over by then."""
    if following is None or (call.span.kind, following.span.kind) != ("model", "tool"):
        return call
    inside = following.caller is call.caller and following.span.end <= call.span.end
    return call._replace(span=replace(call.span, end=following.span.start)) if inside else call


def _same_call(span: Span, wrapper: Span) -> bool:
    if span.kind != wrapper.kind or span.step is None or wrapper.step is None:
        return False
    return span.kind == "model" or (span.kind == "tool" and span.step.name == wrapper.step.name)


def _completed(span: Span, wrapper: Span) -> Span:
    """The call with what only its wrapper knows, as when the inner layer saw a stream without usage."""
    assert span.step is not None
    names = (*INHERITED, "args", "result") if span.step.ok else ()
    missing = {name: getattr(wrapper.step, name) for name in names if getattr(span.step, name) is None}
    return replace(span, step=replace(span.step, **missing), prompted_by=span.prompted_by or wrapper.prompted_by)
