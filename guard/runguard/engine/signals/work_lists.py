"""Whether a call takes the next item of a list that the agent was given."""

from msgspec import Struct, field

from runguard.engine.signals.arguments import Field
from runguard.engine.signals.calls import Call
from runguard.engine.signals.clauses import tokens_of, words_of
from runguard.engine.signals.figures import figures_of
from runguard.engine.signals.recent import Recent
from runguard.engine.signals.text import sample

GOALS = 16
ITEM_WORDS = 8


class Brief(Struct):
    """What the user, or the agent that handed the task over, has said."""

    words: Recent = field(default_factory=lambda: Recent(512))
    goals: list[float] = []
    """The numbers in the latest message."""

    def hear(self, text: str) -> None:
        text = sample(text)
        self.words.learn(words_of(tokens_of(text)))
        self.goals = figures_of(text)[:GOALS]


def takes_next_item(swap: tuple[Field, Field], last: Call, brief: Brief, earlier: list[Call]) -> bool:
    """Did both the words that came and those that went stand in the brief or in a result?

    Only the start of a long list is read, so work that began on a list is taken to stay on it.
    """
    now, before = (set(field.words) for field in swap)
    if len(now - before) > ITEM_WORDS:
        return False
    if last.outcome == "item":
        return True
    if (
        last.outcome == "same_result" and not last.swapped and swap[0].is_text and now & before
    ):  # a question also borrows the user's words
        return False
    return were_given(now ^ before, brief, earlier)


def were_given(words: set[int], brief: Brief, earlier: list[Call]) -> bool:
    unexplained = brief.words.unknown(words)
    for old in earlier:
        unexplained -= (unexplained & old.result.words) - old.arguments.words
    return not unexplained
