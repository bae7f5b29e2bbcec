"""Agents or playbooks hand a task round a ring."""

from collections.abc import Iterator

from msgspec import Struct, field

from runguard.config import BreakerConfig
from runguard.engine.events import Reading
from runguard.engine.rules.team_rounds import Gain, Rounds, Turn, best
from runguard.engine.steps import Via
from runguard.engine.verdicts import Finding
from runguard.reasons import Reason


class EscalationLoop(Struct, omit_defaults=True):
    rounds: Rounds = field(default_factory=Rounds)
    gained: Gain = "none"
    """Since the last transfer."""

    def observe(self, reading: Reading, via: Via | None, gain: Gain, config: BreakerConfig) -> Iterator[Finding]:
        self.gained = best(self.gained, gain)
        if via != "transfer":
            return
        turn, self.gained = Turn(reading.index, reading.agent, reading.name, self.gained), "none"
        limit = config.escalation_max_cycles
        if cycle := self.rounds.add(turn, limit):
            yield Finding(
                reason=Reason.ESCALATION_LOOP,
                action=cycle.action,
                detail=f"{cycle.names} have handed the task on {len(cycle.steps)} times with no step forward.",
                field="escalation_max_cycles",
                limit=limit,
                value=cycle.rounds,
                subject=reading.name,
                steps=cycle.steps,
            )
