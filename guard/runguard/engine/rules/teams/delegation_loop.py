"""One agent sends another the same job again."""

from msgspec import Struct

from runguard.config import BreakerConfig
from runguard.engine.events import Reading
from runguard.engine.rules.streak import GRACE
from runguard.engine.rules.teams.gain import TERSE_CHARS, Gain, is_piece_of_work
from runguard.engine.rules.teams.rounds import later_half
from runguard.engine.signals.recent import remember
from runguard.engine.signals.talk.jobs import REWORDED
from runguard.engine.signals.talk.levels import kind_of_agent
from runguard.engine.signals.talk.scores import TalkScores
from runguard.engine.steps import Via
from runguard.engine.verdicts import Finding
from runguard.reasons import Reason

JOBS_REMEMBERED = 6
"""For each job that the limit allows."""
TOWARDS_STEERING = {Gain.WORK: 0.75}
TOWARDS_STOP = {Gain.NEWS: 0.25, Gain.WORK: 0.0}
"""What a job counts for, where not 1, by what it brought. News that leaves the next job the same helped little."""


class Repeat(Struct, array_like=True):
    """A job that its sender went on to send again."""

    index: int
    receiver: tuple[str, int]
    gained: Gain
    reworded: bool
    may_stop: bool = True


class Sender(Struct, omit_defaults=True):
    last_job: int
    repeats: list[Repeat] = []
    gained: Gain = Gain.NOTHING
    """By others, since the last job."""
    could_react: bool = False
    steered: bool = False

    def follow(self, name: str, reading: Reading, via: Via | None, gain: Gain) -> None:
        if reading.agent != name or via == "return":
            self.gained = max(self.gained, Gain.NEWS if is_piece_of_work(reading, gain) else gain)
            self.could_react |= via is not None and reading.name == name
        elif gain == Gain.WORK:  # it is not only giving orders
            self.repeats, self.steered = [], False
        else:
            self.could_react |= reading.type == "model"

    def send(self, job: Reading, scores: TalkScores, via: Via, config: BreakerConfig) -> Finding | None:
        if not self.could_react:
            return None  # jobs sent together are one attempt
        receiver = kind_of_agent(job.name), job.depth
        repeat = Repeat(self.last_job, receiver, self.gained, scores.similarity < 1)
        self.last_job, self.gained, self.could_react = job.index, Gain.NOTHING, False
        if scores.keeps_subject or scores.counts:  # either may be a step forward, so the stop has to wait
            for old in [*self.repeats, repeat]:
                old.may_stop = not config.require_progress_check
        if scores.keeps_subject and config.require_progress_check:
            return None  # another place to look is no repeat
        if self._is_paging(repeat) or not _is_same_job(job, scores, repeat.gained, config):
            self.repeats, self.steered = later_half(self.repeats), False
            return None
        if via == "transfer" and repeat.gained != Gain.NEWS:
            return None  # a ring, which has its own rule, or agents at work side by side
        self.repeats = [*self.repeats[-JOBS_REMEMBERED * config.delegation_window :], repeat]
        return self._finding(job, [old for old in self.repeats if old.receiver == receiver], config.delegation_window)

    def _is_paging(self, repeat: Repeat) -> bool:
        """Word for word, "next page" may go on while pages come. Rewording shows that the answers did not satisfy."""
        return repeat.gained >= Gain.FRESH_WORDS and not any(old.reworded for old in [*self.repeats, repeat])

    def _finding(self, job: Reading, repeats: list[Repeat], limit: int) -> Finding | None:
        if 1 + sum(TOWARDS_STEERING.get(old.gained, 1) for old in repeats) < limit:
            return None
        count = 1 + sum(TOWARDS_STOP.get(old.gained, 1) for old in repeats if old.may_stop)
        stops = self.steered and count >= limit + GRACE
        self.steered = True
        return Finding(
            reason=Reason.DELEGATION_LOOP,
            action="stop" if stops else "steer",
            detail=f"{job.agent or 'The agent'} has sent {job.name} much the same job {len(repeats) + 1} times.",
            field="delegation_window",
            limit=limit,
            value=len(repeats) + 1,
            subject=job.name,
            steps=[*(old.index for old in repeats), job.index],
        )


class DelegationLoop(Struct, omit_defaults=True):
    senders: dict[str, Sender] = {}

    def observe(self, reading: Reading, via: Via | None, gain: Gain, config: BreakerConfig) -> Finding | None:
        for name, sender in self.senders.items():
            sender.follow(name, reading, via, gain)
        if via not in ("call", "transfer") or reading.talk is None:
            return None
        sender = remember(self.senders, reading.agent, self.senders.get(reading.agent) or Sender(reading.index))
        return sender.send(reading, reading.talk, via, config)


def _is_same_job(job: Reading, scores: TalkScores, gained: Gain, config: BreakerConfig) -> bool:
    if scores.advances and config.require_progress_check:
        return False
    # While answers keep coming, the word or two that short jobs share are only their topic.
    least = REWORDED if gained >= Gain.NEWS and job.chars <= TERSE_CHARS else 0
    return scores.similarity >= max(config.delegation_repetition_threshold, least)
