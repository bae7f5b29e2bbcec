"""Runs one recorded run through the engine."""

from collections.abc import Iterable
from dataclasses import dataclass

from runguard.config import Layers
from runguard.engine.verdicts import Verdict
from runguard.journal import Entry
from runguard.pricing import price_list
from runguard.recorder import Recorder, SessionState
from runguard.replay.run import Run
from runguard.values import amount


@dataclass
class Outcome:
    run: Run
    entries: list[Entry]
    verdicts: list[Verdict]
    """Up to the first stop."""


def judge(run: Run, layers: Layers, ended: float, whole: bool) -> Outcome:
    """`whole` carries on past the first stop. The journal's times are those of a run that `ended` then."""
    if not price_list.ready and any(step.model for step in run.steps):
        price_list.wait(None)
    now = started = ended - max((amount(step.at) or 0 for step in run.steps), default=0)
    entries: list[Entry] = []
    recorder = Recorder(SessionState(started=started), layers, entries.append, now)
    circuit = recorder.state.breaker.circuit
    for step in run.steps:
        now = max(now, started + (amount(step.at) or 0))
        recorder.replay(step, now)
        if circuit.state == "open" and not whole:
            break
    return Outcome(run, entries, list(_until_stop(entries)))


def _until_stop(entries: list[Entry]) -> Iterable[Verdict]:
    for entry in entries:
        if entry.verdict is not None:
            yield entry.verdict
            if entry.verdict.action == "stop":
                return
