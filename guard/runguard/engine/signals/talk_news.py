"""Whether a message moves a conversation on.

Models never run out of fresh wording, so a few new words are no news. A new figure or name is; so is a
substantial amount of new material, and taking up what somebody else has just introduced.
"""

from msgspec import Struct, field

from runguard.engine.signals.noise import without_noise
from runguard.engine.signals.recent import Recent
from runguard.engine.signals.talk_message import Figure, Message, figures
from runguard.engine.signals.talk_scores import TalkScores
from runguard.engine.signals.text import overlap

MESSAGES_REMEMBERED = 8
STALE_NOVELTY = 0.35
SUBSTANTIAL_WORDS = 12
TAKEN_UP_WORDS = 2
TERSE_WORDS = 3
TEMPLATE_SIMILARITY = 0.8


class Heard(Struct, array_like=True):
    index: int
    speaker: str
    content: set[int]
    introduced: set[int]
    """The content words that nobody had used before."""


class Conversation(Struct):
    words: Recent = field(default_factory=lambda: Recent(1024))
    figures: Recent = field(default_factory=lambda: Recent(256))
    answers: Recent = field(default_factory=lambda: Recent(64))
    """The figures that an agent, not the user, was first to state."""
    heard: list[Heard] = []

    def hear(self, message: Message, speaker: str, index: int, *, from_user: bool) -> TalkScores:
        words = set(message.words)
        unused = self.words.unknown(words)
        new = unused & message.content
        novelty = len(new) / len(message.content) if message.content else float(bool(unused))
        similarity, like = max(
            ((overlap(message.content, old.content), old.index) for old in self.heard), default=(0.0, None)
        )
        stated = figures(message.text)
        advances = (
            self._has_new_figure(message, stated)
            or (similarity >= TEMPLATE_SIMILARITY and self._rearranges(stated))
            or (novelty > STALE_NOVELTY and len(new) >= SUBSTANTIAL_WORDS * message.word_size)
            or self._takes_up(message, speaker)
            or bool(unused and unused & message.names())
        )
        values = {figure.value for figure in stated}
        restates = len(self.answers.unknown(values)) < len(values)

        if not from_user:
            self.answers.learn(self.figures.unknown(values))
        self.figures.learn(values | {figure.place for figure in stated} | {_arrangement(stated)})
        self.words.learn(words)
        self.heard = [*self.heard[1 - MESSAGES_REMEMBERED :], Heard(index, speaker, message.content, new)]
        return TalkScores(
            similarity=round(similarity, 2),
            novelty=round(novelty, 2),
            like=like if similarity else None,
            fruitless=not advances and (novelty <= STALE_NOVELTY or restates),
            advances=advances,
        )

    def _has_new_figure(self, message: Message, stated: list[Figure]) -> bool:
        """Ids, times and counters are no news, unless they are all that the message has to say."""
        if all(figure.value in self.figures for figure in stated):
            return False
        if len(message.content) <= TERSE_WORDS * message.word_size:
            return True
        steady = figures(without_noise(message.text))
        return any(figure.value not in self.figures and not self._counts_on(figure) for figure in steady)

    def _counts_on(self, figure: Figure) -> bool:
        return figure.place_before is not None and figure.place_before in self.figures

    def _rearranges(self, stated: list[Figure]) -> bool:
        """Known figures in a new order, as in the moves of a game."""
        known = all(figure.value in self.figures for figure in stated)
        return bool(stated) and known and _arrangement(stated) not in self.figures

    def _takes_up(self, message: Message, speaker: str) -> bool:
        if not self.heard or self.heard[-1].speaker == speaker:
            return False
        return len(message.content & self.heard[-1].introduced) >= TAKEN_UP_WORDS * message.word_size


def _arrangement(stated: list[Figure]) -> int:
    return sum(figure.value * rank for rank, figure in enumerate(stated, 2))
