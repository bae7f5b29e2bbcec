"""Speakers take turns saying nothing new."""

from collections.abc import Iterator

from msgspec import Struct, field

from runguard.config import BreakerConfig
from runguard.engine.events import Reading
from runguard.engine.rules.team_rounds import Gain, Rounds, Turn
from runguard.engine.verdicts import Finding
from runguard.reasons import Reason


class SelectionCycle(Struct, omit_defaults=True):
    rounds: Rounds = field(default_factory=Rounds)
    speaker: str | None = None

    def observe(self, reading: Reading, gain: Gain, config: BreakerConfig) -> Iterator[Finding]:
        if reading.type == "handoff":  # agents that pass control themselves are judged by their handoffs
            self.speaker = None
            self.rounds.clear()
            return
        last = self.speaker
        if reading.type == "model":
            self.speaker = reading.agent
        takes_over = last is not None and last != self.speaker and gain != "none"
        if not takes_over and gain not in ("news", "work"):
            return
        limit = config.max_selection_cycles
        if cycle := self.rounds.add(Turn(reading.index, last or "", reading.agent, gain), limit):
            yield Finding(
                reason=Reason.SELECTION_CYCLE,
                action=cycle.action,
                detail=f"{cycle.names} have spoken {len(cycle.steps)} times in turn with nothing new to say.",
                field="max_selection_cycles",
                limit=limit,
                value=cycle.rounds,
                subject=reading.agent,
                steps=cycle.steps,
            )
