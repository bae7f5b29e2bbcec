"""The rules for teams of agents. Each way of passing control has one, so no two count the same loop."""

from collections.abc import Iterator

from msgspec import Struct, field

from runguard.config import Policy
from runguard.engine.events import Attempt, Reading
from runguard.engine.rules.delegation_loop import DelegationLoop
from runguard.engine.rules.depth_exceeded import DepthExceeded
from runguard.engine.rules.escalation_loop import EscalationLoop
from runguard.engine.rules.process_cycle import ProcessCycle
from runguard.engine.rules.selection_cycle import SelectionCycle
from runguard.engine.rules.team_rounds import Gain, gain_of
from runguard.engine.signals.talk_levels import Levels
from runguard.engine.verdicts import Finding


class TeamRules(Struct):
    since: int = 0
    """The index of the first step that counts: what came before it is no evidence."""
    levels: Levels = field(default_factory=Levels)
    selection: SelectionCycle = field(default_factory=SelectionCycle)
    escalation: EscalationLoop = field(default_factory=EscalationLoop)
    delegation: DelegationLoop = field(default_factory=DelegationLoop)
    process: ProcessCycle = field(default_factory=ProcessCycle)
    depth: DepthExceeded = field(default_factory=DepthExceeded)

    def admit(self, attempt: Attempt, policy: Policy) -> Iterator[Finding]:
        """Asked before each handoff."""
        via = attempt.via or self.levels.kind_of(attempt.agent, attempt.name, attempt.depth)
        return self.depth.admit(attempt, via, policy.config)

    def observe(self, reading: Reading, policy: Policy) -> Iterator[Finding]:
        config, gain, via = policy.config, self._gain(reading, policy), None
        if reading.type == "handoff":
            via = self.levels.follow(reading.agent, reading.name, reading.depth, reading.via)
        yield from self.depth.observe(reading, via, gain, config)
        if not config.require_progress_check:
            gain = "repeat"
        yield from self.selection.observe(reading, gain, config)
        yield from self.escalation.observe(reading, via, gain, config)
        yield from self.delegation.observe(reading, via, gain, config)
        yield from self.process.observe(reading, via, gain, config)

    def _gain(self, reading: Reading, policy: Policy) -> Gain:
        if reading.type == "tool":
            tool = policy.tool(reading.name)
            if tool.exempt or tool.polling:
                return "work"
        return gain_of(reading)
