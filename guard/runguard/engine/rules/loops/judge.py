"""The rules for loops of tool calls.

One rule speaks for each step: the narrowest whose streak explains the waste. No limit takes part in that
choice, so raising the limit that a trip named never lets another rule stop the run in its place.
"""

from msgspec import Struct, field

from runguard.config import BreakerConfig, Policy
from runguard.engine.events import Reading
from runguard.engine.rules.loops.failure_storm import FailureStorm
from runguard.engine.rules.loops.grounding_fixation import GroundingFixation
from runguard.engine.rules.loops.monologue import Monologue
from runguard.engine.rules.loops.no_progress import NoProgress
from runguard.engine.rules.loops.pace import Pace
from runguard.engine.rules.loops.parallel_amplification import ParallelAmplification
from runguard.engine.rules.loops.repetition import Repetition
from runguard.engine.rules.loops.waste import NEUTRAL, NOTE, PATIENT_FAILURE, RECEIPT, REPEAT, Scales, Waste
from runguard.engine.signals.tools.scores import ToolScores
from runguard.engine.verdicts import Finding


class LoopRules(Struct):
    """A user turn replaces it, and calls that it has not seen are no evidence."""

    pace: Pace = field(default_factory=Pace)
    scales: Scales = field(default_factory=Scales)
    repetition: Repetition = field(default_factory=Repetition)
    grounding: GroundingFixation = field(default_factory=GroundingFixation)
    parallel: ParallelAmplification = field(default_factory=ParallelAmplification)
    tool_failures: FailureStorm = field(default_factory=FailureStorm)
    model_failures: FailureStorm = field(default_factory=FailureStorm)
    stall: NoProgress = field(default_factory=NoProgress)
    monologue: Monologue = field(default_factory=Monologue)
    steered_in: int | None = None
    """The reply that drew the first steering since the run last recovered."""

    def observe(self, reading: Reading, policy: Policy) -> list[Finding]:
        self.pace.note(reading, policy.config.poll_wait_s)
        if reading.type != "model":
            self.monologue.speaker = None
        finding = None
        if reading.tool is not None:
            finding = self._tool_call(reading, reading.tool, policy)
        elif reading.type == "model" and not reading.ok:
            finding = self._model_failure(reading, policy.config)
        elif reading.type == "model":
            finding = self._reply(reading, policy.config)
        elif reading.type == "handoff" and reading.talk is not None and reading.talk.advances:
            self.scales.changed_in = self.pace.reply + 1
            self._progress(reading, RECEIPT, policy.config)
        return [] if finding is None else [self._after_steering(finding, policy.config)]

    def _tool_call(self, reading: Reading, scores: ToolScores, policy: Policy) -> Finding | None:
        tool = policy.tool(reading.name)
        config, waste = tool.config, self.scales.weigh(reading, scores, tool, self.pace)
        if reading.ok:
            self.tool_failures.succeeded(reading.name, config)
        if waste.is_progress:
            self._progress(reading, waste, config)
            return None
        if tool.exempt:
            return None
        if not reading.ok:
            return self._tool_failure(reading, waste, config)
        self.stall.count(reading.index, self.pace.reply, waste)
        return self._repeat(reading, scores, waste, config)

    def _repeat(self, reading: Reading, scores: ToolScores, waste: Waste, config: BreakerConfig) -> Finding | None:
        pace, stall, name, like = self.pace, self.stall, reading.name, scores.like or 0
        if pace.in_parallel:
            self.parallel.count(reading.index, like, waste.weight if waste.repeats else 1.0, pace, config)
            if stall.is_explained_by(self.parallel.streak):
                barren = self.scales.changed_in < pace.reply - 1 or not config.require_progress_check
                return self.parallel.finding(name, config, may_stop=barren or self.parallel.copies > 1)
        elif waste.repeats or waste is NEUTRAL:
            is_search = self.grounding.count(reading, scores, waste.weight or 1.0, pace.reply, config)
            if is_search and stall.is_explained_by(self.grounding.streak):
                return self.grounding.finding(name, config)
            if waste.repeats:
                repeats = self.repetition.count(reading, like, waste.weight, pace, config)
                if stall.is_explained_by(repeats.streak):
                    return repeats.finding(name, config)
        return stall.finding(name, config) if waste.weight else None

    def _tool_failure(self, reading: Reading, waste: Waste, config: BreakerConfig) -> Finding | None:
        reply = self.pace.reply
        self.stall.count(reading.index, reply, NEUTRAL if self.tool_failures.has_lapsed(reading, config) else waste)
        record = self.tool_failures.failed(reading, waste, reply, config)
        if record.goes_by_rate(config) or self.stall.is_explained_by(record.streak):
            return record.finding(reading.name, reply, config)
        return self.stall.finding(reading.name, config)

    def _model_failure(self, reading: Reading, config: BreakerConfig) -> Finding | None:
        waste = PATIENT_FAILURE if self.pace.wait_since(reading.index - 1) else REPEAT
        record = self.model_failures.failed(reading, waste, self.pace.reply, config)
        return record.finding(reading.name or "The model", self.pace.reply, config)

    def _reply(self, reading: Reading, config: BreakerConfig) -> Finding | None:
        if self.model_failures.by_name:
            self.model_failures.succeeded(reading.name, config)
            self.model_failures.end_streaks()
        waste = self.monologue.weigh(reading)
        if waste.is_progress:
            self._progress(reading, waste, config)
        if not waste.weight:
            return None
        self.stall.count(reading.index, self.pace.reply, waste)
        return self.stall.finding(reading.agent, config)

    def _progress(self, reading: Reading, waste: Waste, config: BreakerConfig) -> None:
        self.stall.count(reading.index, self.pace.reply, waste)
        if config.require_progress_check:
            self.repetition.by_tool.clear()
        else:
            self.repetition.by_tool.pop(reading.name, None)
        if self.grounding.streak.count:
            self.grounding = GroundingFixation()
        if waste is not RECEIPT and waste is not NOTE:
            self.tool_failures.end_streaks()
        if self.steered_in is not None and self.stall.has_recovered and not self._still_loops():
            self.steered_in = None

    def _still_loops(self) -> bool:
        return self.parallel.counted >= self.pace.reply - 1 or self.tool_failures.goes_on

    def _after_steering(self, finding: Finding, config: BreakerConfig) -> Finding:
        """A loop is stopped only once the model has been told, and has had a reply in which to act."""
        if self.steered_in is None and config.actions.get(finding.reason) not in ("off", "log"):
            self.steered_in = self.pace.reply
        if self.steered_in == self.pace.reply:
            finding.action = "steer"
        return finding
