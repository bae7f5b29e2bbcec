"""What is remembered of a call's arguments, and how two calls' arguments differ."""

import re
from itertools import groupby
from operator import ne
from typing import Any

import msgspec
from msgspec import Struct

from runguard.engine.signals.text import HASHED, crc32, digest, hundredths, lazily, overlap
from runguard.engine.signals.tools.clauses import plainly, spaced, words_of
from runguard.engine.signals.tools.figures import figures_of

FIELDS = 8
FIELD_HEAD, FIELD_TAIL = 192, 128
FIGURES = 8
STEM = 5
"""Words that begin with the same five letters count as one: refund, refunds, refunded."""
BRIEF = 160
"""Arguments longer than this are a script or a document, rather than a question."""

_foreign_words = lazily(r"[^\0-/:-`{-\x7f]+")  # all but ASCII marks; `\w` would cut at vowel signs
_chinese_pairs = lazily("(?=([\u3400-\u9fff]{2}))")
_hiragana = lazily("[\u3041-\u309f]")
_looks_like_code = re.compile(r"[/_=.\\]\w| --?\w|[({|;$]").search
_placeholder = lazily(r"\?|%[s(]|\{\w*\}|\$\w|[ (=][:@][a-z]")
_as_json = msgspec.json.Encoder(order="sorted").encode


class Field(Struct, array_like=True):
    """One argument."""

    key: int
    words: list[int]
    stems: set[int]
    figures: list[float]
    is_text: bool
    """It holds words, rather than a number, an id or a flag."""
    is_phrase: bool = False
    """It is several plain words, rather than a name, a path or code."""
    is_code: bool = False
    """It is a command, a query or a program: words with symbols, and with spaces between them."""
    is_template: bool = False
    """It is code with a gap for another argument to fill."""

    @classmethod
    def of(cls, key: int, text: str, may_be_text: bool) -> "Field":
        tokens = plainly(text).split()
        words, figures = list(map(crc32, tokens)), figures_of(text)[:FIGURES]
        if not may_be_text:
            return cls(key, words, set(words), figures, False)
        if text.isascii():
            stems = {crc32(word[:STEM] if word.isalpha() else word) for word in tokens}
        else:
            stems = _foreign_stems(text)
        is_text = 2 * sum(map(bytes.isalpha, tokens)) >= len(tokens) > 0
        if len(tokens) > 1 and _looks_like_code(text):
            is_code = " " in text and text[0] not in "[{" and not text[:2].istitle()  # no JSON, and no title
            is_template = is_code and bool(_placeholder().search(text))
            return cls(key, words, stems, figures, is_text, is_code=is_code, is_template=is_template)
        return cls(key, words, stems, figures, is_text, is_phrase=is_text and len(tokens) > 1)

    @property
    def is_id(self) -> bool:
        """Letters and digits shuffled, or a time."""
        return not self.is_text and len(self.figures) > 1


ABSENT = Field(0, [], set(), [], False)


class Arguments(Struct, array_like=True):
    """Each argument is read on demand, since only a familiar result makes the arguments matter."""

    key: int
    """The same for the same arguments, in any order."""
    chars: int
    words: set[int]
    unread: list[tuple[int, int, str, bool]]
    read_fields: dict[int, Field] = {}

    @classmethod
    def of(cls, args: Any) -> "Arguments":
        key, chars, shown = 0, 0, ""
        unread: list[tuple[int, int, str, bool]] = []
        for name, value in args.items() if isinstance(args, dict) else [("", args)]:
            text = value if isinstance(value, str) else _as_json(value).decode()
            label, text_key = digest(name), digest(text[:HASHED]) + len(text)
            key += text_key * (label | 1) % (1 << 32)
            chars += len(text)
            if len(unread) < FIELDS:
                if len(text) > FIELD_HEAD + FIELD_TAIL:
                    text = f"{text[:FIELD_HEAD]} {text[-FIELD_TAIL:]}"
                shown = f"{shown} {text}"
                unread.append((label, text_key, text, isinstance(value, (str, list, dict))))
        return cls(key, chars, words_of(shown), unread)

    def read(self) -> "Arguments":
        """After this it holds no text."""
        for label, key, text, may_be_text in self.unread:
            self.read_fields[label] = Field.of(key, text, may_be_text)
        self.unread = []
        return self

    @property
    def fields(self) -> dict[int, Field]:
        """By a hash of the name."""
        return self.read().read_fields if self.unread else self.read_fields

    @property
    def figures(self) -> list[float]:
        return [figure for field in self.fields.values() for figure in field.figures]

    @property
    def is_brief(self) -> bool:
        return self.chars <= BRIEF

    @property
    def question(self) -> set[int]:
        """The stems of its longest phrase."""
        return max([field.stems for field in self.fields.values() if field.is_phrase], key=len, default=set())

    def changes_from(self, old: "Arguments") -> list[tuple[Field, Field]]:
        """Each argument that differs, beside what it was."""
        pairs = [(self.fields.get(name, ABSENT), old.fields.get(name, ABSENT)) for name in self.fields | old.fields]
        return [(now, before) for now, before in pairs if now.key != before.key]


def _foreign_stems(text: str) -> set[int]:
    """Chinese words are mostly pairs of characters, each with a meaning of its own. Hiragana is mostly grammar."""
    words = _foreign_words().findall(spaced(text))
    stems = [
        word if word.isascii() and not word.isalpha() else word[:STEM] for word in words if not _hiragana().match(word)
    ]
    return set(map(digest, (stems or words) + _chinese_pairs().findall(text)))


def similarity(new: Arguments, earlier: list[Arguments]) -> float:
    """0 to 1: how much of what has changed since the first of these calls was already said in one of them.

    Arguments that stay the same, such as a project or a path, say little and are left out.
    """
    changed = [name for name, field in new.fields.items() if field.key != earlier[0].fields.get(name, ABSENT).key]
    least = 1.0
    for name in changed:
        field = new.fields[name]
        olds = [old.fields.get(name, ABSENT).stems for old in earlier]
        if field.stems and any(olds) and (field.is_text or len(changed) == 1):
            recycled = 1 - len(field.stems.difference(*olds)) / len(field.stems)
            least = min(least, max(recycled, *[overlap(field.stems, old) for old in olds]))
    return least


def carried_over(new: Arguments, last: Arguments) -> float:
    """0 to 1: how much of the shorter question the other has too. Paths, code and documents are no questions."""
    if not (new.is_brief and last.is_brief) or new.words.isdisjoint(last.words):
        return 0.0
    mine, theirs = new.question, last.question
    shorter = min(len(mine), len(theirs))
    return hundredths(len(mine & theirs) / shorter) if shorter > 1 else 0.0


def is_swap(now: Field, before: Field) -> bool:
    """Is it the same text, with some words put in the place of others?"""
    kept = set(now.words).intersection(before.words)
    if now.words == before.words or (now.stems == before.stems and len(now.words) - len(kept) > 1):  # only inflected
        return False
    if len(now.words) == len(before.words) >= 4 * sum(map(ne, now.words, before.words)):
        return True
    frame = _frame(now.words, kept)
    return None in frame and frame == _frame(before.words, kept)


def _frame(words: list[int], kept: set[int]) -> list[int | None]:
    """The kept words, with one gap for each run of the others."""
    return [word for word, _ in groupby([word if word in kept else None for word in words])]
