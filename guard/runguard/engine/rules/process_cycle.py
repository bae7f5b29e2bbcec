"""Workflow steps or graph nodes circle."""

from collections.abc import Iterator

from msgspec import Struct, field

from runguard.config import BreakerConfig
from runguard.engine.events import Reading
from runguard.engine.rules.team_rounds import Gain, Rounds, Turn, best
from runguard.engine.steps import Via
from runguard.engine.verdicts import Finding
from runguard.reasons import Reason


class ProcessCycle(Struct, omit_defaults=True):
    rounds: Rounds = field(default_factory=Rounds)
    gained: Gain = "none"
    """Since the last node began."""

    def observe(self, reading: Reading, via: Via | None, gain: Gain, config: BreakerConfig) -> Iterator[Finding]:
        # Every agent built as a graph circles between its model and its tools. The tool rules judge that.
        self.gained = "work" if reading.type == "tool" else best(self.gained, gain)
        if via != "process":
            return
        turn, self.gained = Turn(reading.index, reading.agent, reading.name, self.gained), "none"
        limit = config.max_process_cycles
        if cycle := self.rounds.add(turn, limit):
            yield Finding(
                reason=Reason.PROCESS_CYCLE,
                action=cycle.action,
                detail=f"The workflow has circled through {cycle.names} for {len(cycle.steps)} steps with nothing new.",
                field="max_process_cycles",
                limit=limit,
                value=cycle.rounds,
                subject=reading.name,
                steps=cycle.steps,
            )
