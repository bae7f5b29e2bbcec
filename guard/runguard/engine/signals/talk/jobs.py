"""Scores the job that a handoff carries against the jobs before it.

A job that moves on has another subject: a new fact, the next item of a list, or a new word in the slot of a
template. A job that is stuck only finds other words for the same things.
"""

from itertools import groupby

from msgspec import Struct, field

from runguard.engine.signals.recent import Recent
from runguard.engine.signals.talk.facts import Facts, facts_in
from runguard.engine.signals.talk.message import Message
from runguard.engine.signals.talk.scores import TalkOutcome, TalkScores
from runguard.engine.signals.text import hundredths, lazily, overlap

JOBS_REMEMBERED = 6
REWORDED, REPEATED = 0.4, 0.8
"""The similarity from which a job with no new subject is an old one."""
TEMPLATE_SLOTS, SLOT_SHARE = 2, 0.4
LIST_ITEMS = 4
ITEM_CHARS, UNSPACED_ITEM_CHARS = 24, 6

_clauses = lazily("[,;:.\n\u3001\u3002\uff0c\uff1a\uff1b]")


class Job(Struct, array_like=True):
    index: int
    words: set[int]
    brought: set[int]
    """The words that it was the first to use, unless it was the first job."""

    def gave_way_to(self, words: set[int]) -> bool:
        """Do these words drop what it had brought? A template changes in the same slot each time."""
        return not self.brought <= words


class Jobs(Struct):
    recent: list[Job] = []
    asked: Recent = field(default_factory=lambda: Recent(512))
    """The words of all earlier jobs."""
    facts: Facts = field(default_factory=Facts)
    listed: Recent = field(default_factory=lambda: Recent(256))
    """The words of the lists that there are to work through."""

    def note_lists(self, message: Message) -> None:
        longest = ITEM_CHARS if message.word_size == 1 else UNSPACED_ITEM_CHARS
        said = filter(None, _clauses().split(message.text))
        for short, clauses in groupby(said, lambda clause: len(clause) <= longest):
            if short and len(items := list(clauses)) >= LIST_ITEMS:
                self.listed.learn(Message.of(" ".join(items)).content)

    def compare(self, job: Message, index: int, as_talk: TalkScores) -> TalkScores:
        words = set(job.words)
        unasked = self.asked.unknown(words)
        nearest = max(reversed(self.recent), key=lambda old: overlap(words, old.words), default=None)
        stated = facts_in(job.text, is_job=True)
        known = [fact.value in self.facts.known for fact in stated]
        similarity = _share(job, set().union(*(words & old.words for old in self.recent)), known)
        refilled = nearest if nearest is not None and _refills(job, nearest, unasked) else None
        is_listed = self.listed.unknown(unasked) != unasked
        counts = self.facts.has_counter(stated)
        advances = self.facts.learn(job, stated, self.asked, is_job=True) or is_listed or refilled is not None
        # A long rewording may hit on a listed word, or swap one word, by chance.
        is_next_item = (is_listed and job.is_short) or (refilled is not None and refilled.gave_way_to(words))
        keeps_subject = refilled is not None or _names_the_same(known, similarity)
        self.asked.learn(words)
        self.recent = [*self.recent[1 - JOBS_REMEMBERED :], Job(index, words, unasked if self.recent else set())]
        return TalkScores(
            outcome="new" if advances else _by_wording(similarity, as_talk),
            novelty=as_talk.novelty,
            similarity=hundredths(similarity),
            like=nearest.index if nearest is not None and similarity else None,
            counts=counts,
            keeps_subject=advances and keeps_subject and not is_next_item,
        )


def _names_the_same(known_facts: list[bool], similarity: float) -> bool:
    return any(known_facts) and (2 * sum(known_facts) >= len(known_facts) or similarity >= REWORDED)


def _by_wording(similarity: float, as_talk: TalkScores) -> TalkOutcome:
    if similarity >= REPEATED:
        return "repeat"
    return "reworded" if similarity >= REWORDED or as_talk.outcome in ("reworded", "repeat") else "fresh"


def _share(job: Message, reused: set[int], known_facts: list[bool]) -> float:
    """How much of the job is old. Its facts, which say what it is about, count once more."""
    if job.word_size > 1:  # pairs overlap: a character is covered by either of the two that hold it
        pairs = [False, *(word in reused for word in job.words), False]
        parts = list(map(max, pairs, pairs[1:]))
    else:
        parts = [word in reused for word in job.content or set(job.words)]
    parts += known_facts
    return sum(parts) / len(parts) if parts else 1.0


def _refills(job: Message, earlier: Job, unasked: set[int]) -> bool:
    """Is this the earlier job with something new in a slot or two?"""
    slots = {tuple(run) for kept, run in groupby(job.words, earlier.words.__contains__) if not kept}
    mostly_kept = sum(map(len, slots)) <= SLOT_SHARE * len(job.words)
    swapped = not earlier.words.issubset(job.words)
    return 0 < len(slots) <= TEMPLATE_SLOTS and mostly_kept and swapped and all(unasked & set(slot) for slot in slots)
