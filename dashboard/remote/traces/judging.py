"""Brings one session's history up to date with its spans."""

from hashlib import blake2b
from typing import Literal, NamedTuple

from msgspec.structs import replace

from dashboard.history.models import Session
from dashboard.remote.models import TracedSession
from dashboard.sealing import unseal
from runguard.config import Layers, Policy
from runguard.journal import Entry
from runguard.otlp.timeline import Moment
from runguard.recorder import Recorder, SessionState
from runguard.transport.wire import Snapshot

HALF = 8


class Judgement(NamedTuple):
    placing: Literal["append", "replace"]
    entries: list[Entry]
    marks: bytes
    state: SessionState


def judge(
    moments: list[Moment], start: float, session: Session | None, traced: TracedSession | None, ruling: Snapshot
) -> Judgement:
    """Steps after those judged before are added. One among them makes us judge the whole session again, and so does
    any where the engine's state was not kept.

    That needs all its spans; where some are gone, late steps are added at the end.
    """
    before = bytes(traced.marks) if traced else b""
    marks = list(map(mark, moments))
    old = [before[at : at + 2 * HALF] for at in range(0, len(before), 2 * HALF)]
    carries_on = traced and traced.state and marks[: len(old)] == old
    anew = session is not None and session.steps == len(old) and bool(old) and not carries_on
    if anew:
        old, traced = [], None
    known = {own[:HALF] for own in old}

    entries: list[Entry] = []
    state = (traced and unseal(traced.state, SessionState)) or SessionState(started=start)
    fresh = [(own, moment) for own, moment in zip(marks, moments, strict=True) if own[:HALF] not in known]
    if fresh:
        recorder = Recorder(state, shadowed(ruling), entries.append, fresh[0][1].time if traced else start)
        if session is not None and not anew:
            recorder.reconcile(session.cost_usd, fresh[0][1].time)
        for _, (time, _, step) in fresh:
            step.at = max(round(time - state.started, 3), 0.0)
            recorder.replay(step, time, ruling.spend.usd if ruling.spend else 0.0)
    judged = b"".join([*old, *(own for own, _ in fresh)])
    return Judgement("replace" if anew else "append", entries, judged, state)


def mark(moment: Moment) -> bytes:
    """Half names the step, and half holds what spans that arrive later can change about it."""
    step = moment.step
    changing = (
        step.agent,
        step.depth,
        step.model,
        step.input_tokens,
        step.output_tokens,
        len(step.text or step.result or ""),
    )
    return _digest(moment.key) + _digest(repr(changing))


def shadowed(ruling: Snapshot) -> Layers:
    """The calls are over, so nothing can be steered or stopped, by a rule or by a pause."""
    layers = replace(ruling.over({}, {}), paused=False)
    if Policy.of(layers).config.mode != "enforce":
        return layers
    dashboard = {name: value for name, value in layers.dashboard.items() if name != "mode"}
    return replace(layers, code={"mode": "shadow"}, dashboard=dashboard)


def _digest(text: str) -> bytes:
    return blake2b(text.encode(), digest_size=HALF).digest()
