"""Agents nest too deep, or spawn without end."""

from collections.abc import Iterator

from msgspec import Struct

from runguard.config import BreakerConfig
from runguard.engine.events import Attempt, Reading
from runguard.engine.rules.team_rounds import STEER_SHARE, Gain
from runguard.engine.steps import Via
from runguard.engine.verdicts import Action, Finding
from runguard.reasons import Reason

SUBAGENTS_REMEMBERED = 1000
USUAL_DEPTH = 2
"""A lead, its managers and their workers."""


class Subagent(Struct, array_like=True):
    index: int
    name: str
    depth: int


class DepthExceeded(Struct, omit_defaults=True):
    running: list[Subagent] = []
    idle: list[tuple[int, float]] = []
    """Each sub-agent that a sub-agent has started since any work was done, and how much it counts."""
    steered: bool = False
    replied: bool = False
    """A model has replied since the steering."""

    def admit(self, attempt: Attempt, via: Via, config: BreakerConfig) -> Iterator[Finding]:
        if via != "return" and attempt.depth > config.max_depth:
            detail = f"{attempt.name} would run {attempt.depth} levels deep; {config.max_depth} are allowed."
            steps = list({agent.depth: agent.index for agent in self.running}.values())
            yield _finding("stop", detail, "max_depth", config.max_depth, attempt.depth, attempt.name, steps)
        limit, count = config.max_open_subagents, len(self.running) + 1
        if via == "call" and count > limit:
            detail = f"{attempt.name} would make {count} sub-agents running at once; {limit} are allowed."
            steps = [agent.index for agent in self.running]
            yield _finding("stop", detail, "max_open_subagents", limit, count, attempt.name, steps)

    def observe(self, reading: Reading, via: Via | None, gain: Gain, config: BreakerConfig) -> Iterator[Finding]:
        self.replied |= self.steered and reading.type == "model"
        if gain == "work" or via == "return":
            self.idle, self.steered, self.replied = [], False, False
        if via == "return":
            self._finish(reading.agent, reading.depth + 1)
        elif via == "call":
            started = Subagent(reading.index, reading.name, reading.depth)
            self.running = [*self.running[1 - SUBAGENTS_REMEMBERED :], started]
            if reading.depth > 1:
                yield from self._pass_on(reading, gain, config)

    def _finish(self, name: str, depth: int) -> None:
        """A sub-agent may have transferred its job, so that another answers for it."""
        peers = [agent for agent in self.running if agent.depth >= depth]
        if peers:
            self.running.remove(max(peers, key=lambda agent: (agent.name == name, -agent.depth, agent.index)))

    def _pass_on(self, job: Reading, gain: Gain, config: BreakerConfig) -> Iterator[Finding]:
        own_kind = _kind(job.agent) == _kind(job.name)
        weight = 1.0 if gain == "repeat" else 0.5 if own_kind or job.depth > USUAL_DEPTH else 0.0
        if not weight:
            return
        self.idle = [*self.idle[1 - SUBAGENTS_REMEMBERED :], (job.index, weight)]
        count, limit = sum(weight for _, weight in self.idle), config.max_idle_subagents
        if count > STEER_SHARE * limit:
            action: Action = "stop" if count > limit and self.replied else "steer"
            self.steered = True
            detail = f"Sub-agents have started {len(self.idle)} more sub-agents, and none has done any work."
            yield _finding(action, detail, "max_idle_subagents", limit, count, job.name, [at for at, _ in self.idle])


def _kind(name: str) -> str:
    return name.rstrip("0123456789._- ")


def _finding(
    action: Action, detail: str, field: str, limit: int, value: float, subject: str, steps: list[int]
) -> Finding:
    return Finding(
        reason=Reason.DEPTH_EXCEEDED,
        action=action,
        detail=detail,
        field=field,
        limit=limit,
        value=value,
        subject=subject,
        steps=steps,
    )
