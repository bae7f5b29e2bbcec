"""Scores a message against everything said before it."""

from functools import lru_cache

from msgspec import Struct, field

from runguard.engine.signals.recent import Recent
from runguard.engine.signals.talk.facts import Fact, Facts, facts_in
from runguard.engine.signals.talk.message import Message
from runguard.engine.signals.talk.scores import TalkOutcome, TalkScores
from runguard.engine.signals.text import hundredths, overlap

MESSAGES_REMEMBERED, WORDS_REMEMBERED = 6, 256
"""A short memory suits: a loop stays within it, and a long discussion keeps bringing words that are not in it."""
FRESH_NOVELTY, REPEAT_NOVELTY = 0.5, 0.35
DRAFT_WORDS, DRAFT_KEPT = 6, 0.8
FEW_WORDS = 3
"""So few new words among known ones are a rewording, whatever their share."""
SUBSTANTIAL_WORDS, SUBSTANTIAL_NOVELTY = 12, 0.2
"""A long discussion uses up the common words, so a long message is fresh with a smaller share of new ones."""


class Conversation(Struct):
    words: Recent = field(default_factory=lambda: Recent(WORDS_REMEMBERED))
    facts: Facts = field(default_factory=Facts)
    answers: Recent = field(default_factory=lambda: Recent(64))
    """The figures that an agent, not the user, was first to state."""
    speakers: Recent = field(default_factory=lambda: Recent(32))
    """Their names, since addressing a teammate states nothing."""
    heard: list[tuple[int, set[int]]] = []
    """The index and the content of the last messages."""

    def hear(self, message: Message, speaker: str, index: int, *, from_user: bool) -> TalkScores:
        words = set(message.words)
        unused = self.words.unknown(words).difference(*[old for _, old in self.heard])
        new_words = len(unused & message.content)
        novelty = new_words / len(message.content) if message.content else float(bool(unused))
        similarity, like = max([(overlap(message.content, old), at) for at, old in self.heard], default=(0.0, None))

        stated = self._facts_in(message, speaker)
        figures = {fact.value for fact in stated if fact.place}
        restates = self.answers.unknown(figures) != figures
        if not from_user:
            self.answers.learn(self.facts.known.unknown(figures))
        counts = self.facts.has_counter(stated)
        advances = self.facts.learn(message, stated, self.words)
        outcome = "new" if advances else _by_wording(novelty, new_words / message.word_size)
        if outcome in ("reworded", "repeat") and any(_revises(message, old, new_words) for _, old in self.heard):
            outcome = "fresh"

        self.words.learn(words)
        self.heard = [*self.heard[1 - MESSAGES_REMEMBERED :], (index, message.content)]
        return TalkScores(
            outcome="reworded" if from_user and outcome == "repeat" else outcome,  # a person's turn is never waste
            novelty=hundredths(novelty),
            similarity=hundredths(similarity),
            like=like if similarity else None,
            restates=restates and not advances,
            counts=counts,
        )

    def _facts_in(self, message: Message, speaker: str) -> list[Fact]:
        self.speakers.learn(_names_in(speaker))
        return [fact for fact in facts_in(message.text) if fact.value not in self.speakers]


@lru_cache(maxsize=256)
def _names_in(speaker: str) -> set[int]:
    return {fact.value for fact in facts_in(f"to {speaker}") if not fact.place}


def _revises(message: Message, earlier: set[int], new_words: int) -> bool:
    """Work on a draft is a small share of it: a word added, or a sentence replaced. A rewording keeps less."""
    if new_words < message.word_size or len(earlier) < DRAFT_WORDS * message.word_size:
        return False
    kept = len(earlier & message.content) / len(earlier)
    return kept == 1 or (kept >= DRAFT_KEPT and new_words >= FEW_WORDS * message.word_size)


def _by_wording(novelty: float, new_words: float) -> TalkOutcome:
    enough = SUBSTANTIAL_NOVELTY if new_words >= SUBSTANTIAL_WORDS else FRESH_NOVELTY
    if novelty == 1 or (novelty > enough and new_words > FEW_WORDS):
        return "fresh"
    return "reworded" if novelty > REPEAT_NOVELTY else "repeat"
