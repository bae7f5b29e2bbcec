"""How a call differs from the last one that got its result."""

from msgspec import Struct

from runguard.engine.signals.tools.arguments import Field, is_swap
from runguard.engine.signals.tools.calls import Call

RELATED, SIMILAR, NEARLY_SAME = 0.25, 0.5, 0.85
LABEL_WORDS = 3
"""Fewer words may be a name."""


class Change(Struct, frozen=True):
    call: Call
    last: Call
    similarity: float
    follows_on: bool
    """The call or the batch just before it got this result, or put the same question to another tool."""
    fields: list[tuple[Field, Field]]
    """The arguments that changed, each beside what it was."""
    swaps: list[tuple[Field, Field]]
    """Those of them in which words only took the place of others."""
    texts: list[Field]
    """Those that hold words, as they are now."""

    @classmethod
    def of(cls, call: Call, last: Call, similarity: float, follows_on: bool) -> "Change":
        fields = call.arguments.changes_from(last.arguments)
        swaps = [pair for pair in fields if is_swap(*pair)]
        return cls(call, last, similarity, follows_on, fields, swaps, [now for now, _ in fields if now.is_text])

    @property
    def only_swaps(self) -> bool:
        return len(self.swaps) == len(self.fields) > 0

    @property
    def changes_a_phrase(self) -> bool:
        return any(text.is_phrase for text in self.texts)

    @property
    def keeps_every_word(self) -> bool:
        return all(now.words == before.words for now, before in self.fields)

    @property
    def is_out_of_sight(self) -> bool:
        """It lies in a part of the arguments that is not read: a late one, or the middle of a long one."""
        return self.keeps_every_word and not (self.fields and self.call.arguments.is_brief)

    @property
    def goes_on(self) -> bool:
        """The last call was a rewording itself."""
        return self.last.outcome in ("same_result", "related")

    @property
    def fills_a_form(self) -> bool:
        """The same call with another subject. Amid rewordings, a single swap is one more rewording."""
        return self.only_swaps and (self.last.swapped or not self.goes_on) and not self.rephrases

    @property
    def rephrases(self) -> bool:
        """Most of a phrase gave way, so what is left of it is a subject rather than a form."""
        if len(self.fields) != 1 or not self.changes_a_phrase:
            return False
        now, before = (set(field.words) for field in self.fields[0])
        return (self.goes_on or self.similarity >= RELATED) and 2 * len(now & before) < min(len(now), len(before))

    def only_relabels(self, previous: Call, twins: list[Call]) -> bool:
        """The same command, with other words to describe it. `previous` is the call just before."""
        arguments = self.call.arguments
        if len(self.fields) != 1 or not self.changes_a_phrase or not arguments.is_brief:
            return False
        kept = {name: field for name, field in arguments.fields.items() if field is not self.texts[0]}
        if len(self.texts[0].words) >= LABEL_WORDS and any(
            old.is_code and not old.is_template for old in kept.values()
        ):
            return True
        # Plain words are a command too, if the tool has just given another answer to others in their place.
        if previous.tool != self.call.tool or any(previous is twin for twin in twins):
            return False
        others = previous.arguments.fields
        return any(len(old.words) > 1 and others.get(name, old).key != old.key for name, old in kept.items())
