"""Finds each model and tool call of a trace once, however many layers reported it."""

from msgspec.structs import replace

from runguard.otlp.span import Span
from runguard.otlp.trace import Place, Trace

INHERITED = ("model", "input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "text")


def calls_in(trace: Trace) -> list[Place]:
    """In order of their start. Where spans nest, the innermost is the call: parents repeat their children's usage."""
    wrappers = {place.span.id: place.wrapper for place in trace.places}
    repeated: set[str] = set()
    calls = []
    for place in reversed(trace.places):
        span, wrapper = place.span, place.wrapper
        if span.step is None or span.id in repeated:
            continue
        if wrapper is not None and _same_call(span, wrapper):
            if wrapper.id not in repeated:
                place = place._replace(span=_completed(span, wrapper))
            repeated.add(wrapper.id)
        while span.step.type == "model" and wrapper is not None:
            if wrapper.kind != "tool":
                repeated.add(wrapper.id)
            wrapper = wrappers[wrapper.id]
        calls.append(place)
    calls.sort(key=lambda place: (place.span.start, -place.span.end, place.span.id))
    return calls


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
