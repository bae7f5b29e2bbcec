"""Whether a message states a new fact.

A model never runs out of fresh wording, but figures, names and identifiers cannot be reworded. So they are the
measure of progress: one that nobody has stated, or known ones put together in a new way.
"""

import re
from itertools import count, islice, pairwise
from operator import attrgetter, mul

from msgspec import Struct, field

from runguard.engine.signals.noise import without_noise
from runguard.engine.signals.recent import Recent
from runguard.engine.signals.talk.message import Message, stem
from runguard.engine.signals.text import crc32, digest, lazily, utf8

FACTS_READ = 96
TERSE_WORDS = 3
"""With no more content than this, an id or a counter is what the message is about."""
DATA_SHARE = 0.2
NEW_PAIRS = 2

_facts = lazily(
    r"""\ [a-z ,']*\                                                  # no fact: plain words, passed over at once
      | ^[0-9]{1,2}[.)]\s                                             # no fact: it numbers a list
      | (?P<figure>[a-z]?(?P<number>[0-9]+(?:[.,][0-9]+)*))
      | (?<=[\w,]\ )(?P<name>[A-ZÀ-ÞΑ-ΩА-Я][^\W\d_]+)\b(?![\w ]{0,20}\**:)  # a capital, not in a heading
      | \b(?P<identifier>[A-Za-z]++(?:(?:[_./][A-Za-z]{2,})+|(?=\()))
    """,
    re.VERBOSE | re.MULTILINE,
)
_is_fact = attrgetter("lastgroup")
_total = re.compile(r" ?%|(?: ?/ ?| [a-z]{1,3} )[0-9]").match


class Fact(Struct, gc=False):
    value: int
    place: int | None = None
    """For a figure: a hash of it and what stands before it."""
    place_before: int | None = None
    """`place` as it would have been one count earlier, for a figure that may be a bare counter."""


def facts_in(text: str, *, is_job: bool = False) -> list[Fact]:
    """In a job a rising number says what to work on, "file 7", unless it is set apart as a label, "attempt 7:"."""
    found = []
    for match in islice(filter(_is_fact, _facts().finditer(text)), FACTS_READ):
        word = match[0].lower()
        if match.lastgroup == "name":
            found.append(Fact(crc32(stem(utf8(word)))))
        elif match.lastgroup == "identifier":
            found.append(Fact(digest(word)))
        else:
            number, start = match["number"], match.start("number")
            label = text[max(0, start - 4) : start].lower()
            counts = number.isdigit() and len(number) < 4 and not _total(text, match.end())
            counts = counts and (not is_job or text.startswith((":", ")", "]"), match.end()))
            before = digest(f"{label}#{int(number) - 1}") if counts else None
            found.append(Fact(digest(word), digest(f"{label}#{number}"), before))
    return found


class Facts(Struct):
    known: Recent = field(default_factory=lambda: Recent(1024))

    def learn(self, message: Message, stated: list[Fact], words: Recent, *, is_job: bool = False) -> bool:
        """Was any of it new? `words` are those used before: a known word is no new name for having a capital."""
        if not stated:
            return False
        telling = self._telling(message, stated, ids_count=is_job)
        values = [fact.value for fact in telling]
        # The figures of one sum can be told in any order; names and identifiers in a new order say something else.
        pairs = {a.value ^ b.value >> 1 for a, b in pairwise(telling) if not (a.place and b.place)}
        whole = sum(map(mul, count(2), values + message.words))
        order_counts = message.is_short or not is_job  # rewording a job reorders its names
        news = (
            any(value not in self.known and value not in words for value in values)
            or (order_counts and len(self.known.unknown(pairs)) >= NEW_PAIRS)
            or (_is_data(message, len(values)) and whole not in self.known)
        )
        self.known.learn({whole, *pairs, *[fact.value for fact in stated], *[fact.place or 0 for fact in stated]})
        return news

    def has_counter(self, stated: list[Fact]) -> bool:
        """Ask before learning them."""
        return any(map(self._counts_on, stated))

    def _telling(self, message: Message, stated: list[Fact], *, ids_count: bool) -> list[Fact]:
        """The facts without timestamps, ids and counters."""
        if len(message.content) <= TERSE_WORDS * message.word_size:
            return stated
        if not ids_count and any(fact.place and fact.value not in self.known for fact in stated):
            stated = facts_in(without_noise(message.text))
        return [fact for fact in stated if not self._counts_on(fact)]

    def _counts_on(self, fact: Fact) -> bool:
        return fact.place_before is not None and fact.place_before in self.known and (fact.place or 0) not in self.known


def _is_data(message: Message, facts: int) -> bool:
    """A command, a move or a table, where any change matters."""
    return facts > message.length or (message.is_short and facts >= max(1, DATA_SHARE * message.length))
