"""Whether a handoff asks for something else than its sender has asked for already.

A job that moves on names another subject: a figure, a name, a phrase that came from the user or from an answer,
or a new word in the slot of a template. A job that is stuck only finds other words for the same things.
"""

from itertools import groupby, pairwise

from msgspec import Struct, field

from runguard.engine.signals.recent import Recent
from runguard.engine.signals.talk_message import Message, figures
from runguard.engine.signals.talk_scores import TalkScores
from runguard.engine.signals.text import overlap

JOBS_REMEMBERED = 8
TEMPLATE_SLOTS = 2


class Job(Struct, array_like=True):
    index: int
    words: list[int]
    content: set[int]


class Jobs(Struct):
    recent: list[Job] = []
    asked: Recent = field(default_factory=lambda: Recent(512))
    """The words and figures of earlier jobs."""
    offered: Recent = field(default_factory=lambda: Recent(512))
    """Phrases from the user and from answers."""

    def offer(self, message: Message) -> None:
        self.offered.learn(message.phrases())

    def compare(self, job: Message, index: int, novelty: float) -> TalkScores:
        content = job.content or set(job.words)
        stated = {figure.value for figure in figures(job.text)}
        unasked = self.asked.unknown({*job.words, *stated})
        nearest = max(reversed(self.recent), key=lambda old: overlap(content, old.content), default=None)
        reused = set().union(*(content & old.content for old in self.recent))
        similarity = len(reused) / len(content) if content else 1.0
        advances = bool(unasked) and (
            not unasked.isdisjoint(stated)
            or not unasked.isdisjoint(job.names())
            or self._quotes(job, unasked)
            or (nearest is not None and _refills(job.words, set(nearest.words), unasked))
        )
        self.asked.learn({*job.words, *stated})
        self.recent = [*self.recent[1 - JOBS_REMEMBERED :], Job(index, job.words, content)]
        return TalkScores(
            similarity=round(similarity, 2),
            novelty=novelty,
            like=nearest.index if nearest and similarity else None,
            fruitless=not advances and similarity >= 0.5,
            advances=advances,
        )

    def _quotes(self, job: Message, unasked: set[int]) -> bool:
        content = [word for word in job.words if word in job.content]
        pairs = pairwise(content)
        quoted = sum(a ^ b >> 1 in self.offered for a, b in pairs if a in unasked and b in unasked)
        return quoted >= job.word_size


def _refills(words: list[int], earlier: set[int], unasked: set[int]) -> bool:
    """Is this the earlier job with something new in a slot or two?"""
    slots = {tuple(run) for kept, run in groupby(words, earlier.__contains__) if not kept}
    mostly_kept = 5 * sum(map(len, slots)) <= 2 * len(words)
    swapped = not earlier.issubset(words)
    return 0 < len(slots) <= TEMPLATE_SLOTS and mostly_kept and swapped and all(unasked & set(slot) for slot in slots)
