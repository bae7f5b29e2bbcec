"""One agent sends another the same job again."""

from collections.abc import Iterator

from msgspec import Struct

from runguard.config import BreakerConfig
from runguard.engine.events import Reading
from runguard.engine.rules.team_rounds import Gain, best
from runguard.engine.steps import Via
from runguard.engine.verdicts import Finding
from runguard.reasons import Reason

SENDERS_REMEMBERED = 16
JOBS_REMEMBERED = 256
JOBS_AFTER_STEERING = 2
WASTE: dict[Gain, float] = {"none": 1, "repeat": 1, "unclear": 1, "news": 0.5, "work": 0}
"""How much of a job was wasted, by what it brought. News that changes nothing in the next job helped little."""


class Repeat(Struct, array_like=True):
    index: int
    receiver: str
    reworded: bool
    waste: float


class Sender(Struct, omit_defaults=True):
    last_job: int
    repeats: list[Repeat] = []
    gained: Gain = "none"
    """By others, since the last job."""
    could_react: bool = False
    steered: bool = False


class DelegationLoop(Struct, omit_defaults=True):
    senders: dict[str, Sender] = {}

    def observe(self, reading: Reading, via: Via | None, gain: Gain, config: BreakerConfig) -> Iterator[Finding]:
        for name, sender in self.senders.items():
            if name != reading.agent:
                sender.gained = best(sender.gained, gain)
                sender.could_react |= via is not None and reading.name == name
            elif gain == "work":  # it is not only giving orders
                sender.repeats, sender.steered = [], False
            else:
                sender.could_react |= reading.type == "model"
        if via in ("call", "transfer") and reading.talk is not None and reading.chars and reading.name != reading.agent:
            yield from self._send(reading, via, config)

    def _send(self, job: Reading, via: Via, config: BreakerConfig) -> Iterator[Finding]:
        sender = self.senders.pop(job.agent, None) or Sender(job.index)
        self.senders[job.agent] = sender
        if len(self.senders) > SENDERS_REMEMBERED:
            del self.senders[next(iter(self.senders))]
        if not sender.could_react:
            return  # jobs sent together are one attempt
        gained, last_job = sender.gained, sender.last_job
        sender.gained, sender.could_react, sender.last_job = "none", False, job.index
        similarity = job.similarity or 0
        moves_on = (job.talk and job.talk.advances) or (WASTE[gained] < 1 and not job.fruitless)
        if moves_on or similarity < config.delegation_repetition_threshold:
            sender.repeats, sender.steered = sender.repeats[(len(sender.repeats) + 1) // 2 :], False
            return
        if via == "transfer" and gained != "news":
            return  # a ring, or agents at work side by side
        receiver = job.name.rstrip("0123456789")
        repeat = Repeat(last_job, receiver, similarity < 1, WASTE[gained])
        sender.repeats = [*sender.repeats[1 - JOBS_REMEMBERED :], repeat]
        repeats = [old for old in sender.repeats if old.receiver == receiver]
        if not any(old.reworded for old in repeats):  # "next page", word for word, for as long as pages come
            repeats = [old for old in repeats if old.waste == 1]
        jobs, limit = 1 + sum(1 if old.waste else 0.5 for old in repeats), config.delegation_window
        if jobs < limit:
            return
        wasted = 1 + sum(old.waste for old in repeats)
        yield Finding(
            reason=Reason.DELEGATION_LOOP,
            action="stop" if sender.steered and wasted >= limit + JOBS_AFTER_STEERING else "steer",
            detail=f"{job.agent or 'The agent'} has sent {job.name} much the same job {len(repeats) + 1} times.",
            field="delegation_window",
            limit=limit,
            value=len(repeats) + 1,
            subject=job.name,
            steps=[*(old.index for old in repeats), job.index],
        )
        sender.steered = True
