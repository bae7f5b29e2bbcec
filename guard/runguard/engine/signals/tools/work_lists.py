"""Whether a call's words came from the user or from a result, as the items of a list do."""

from msgspec import Struct, field

from runguard.engine.signals.recent import Recent
from runguard.engine.signals.text import sample
from runguard.engine.signals.tools.calls import Call
from runguard.engine.signals.tools.change import Change
from runguard.engine.signals.tools.clauses import words_of
from runguard.engine.signals.tools.figures import figures_of

GOALS = 16


class Brief(Struct):
    """What the user, or the agent that handed the task over, has said."""

    words: Recent = field(default_factory=lambda: Recent(512))
    goals: list[float] = []
    """The numbers in the latest message."""

    def hear(self, text: str) -> None:
        text = sample(text)
        self.words.learn(words_of(text))
        self.goals = figures_of(text)[:GOALS]


class Given(Struct, frozen=True):
    """What the agent has been told."""

    brief: Brief
    calls: list[Call]
    """Latest first."""

    def lists_the_item(self, change: Change) -> bool:
        """Were both the words that came and those that went supplied?

        Only the ends of a long list are read, so work that began on a list is taken to stay on it.
        """
        last = change.last
        if last.tool != change.call.tool:
            return False
        # A reworded question also borrows the user's words.
        rewording = last.outcome == "same_result" and not last.swapped
        for now, before in change.swaps:
            came, went = set(now.words), set(before.words)
            if last.outcome == "item" or (
                not (rewording and now.is_text and came & went) and self.supplied(came ^ went)
            ):
                return True
        return False

    def supplied(self, words: set[int]) -> bool:
        """Did each of these, if there are any, stand in the brief or in a result that was not quoting its call?"""
        missing = self.brief.words.unknown(words)
        for old in self.calls:
            if missing and not missing.isdisjoint(old.result.words):
                missing -= (missing & old.result.words) - old.arguments.words
        return bool(words) and not missing

    def unused_words(self, call: Call) -> set[int]:
        return call.arguments.words.difference(*[old.arguments.words for old in self.calls if old.tool == call.tool])
