"""What a known result to a changed call means: work that gets the same receipt, or a question asked again."""

from typing import NamedTuple

from runguard.engine.signals.arguments import Field, is_swap, similarity
from runguard.engine.signals.calls import LENGTHY, SUBSTANTIAL, Call
from runguard.engine.signals.figures import nears
from runguard.engine.signals.novelty import News
from runguard.engine.signals.tool_scores import Outcome
from runguard.engine.signals.work_lists import Brief, takes_next_item

RELATED, SIMILAR, NEARLY_SAME = 0.3, 0.5, 0.85


class Change(NamedTuple):
    """How a call differs from the last one that got its result."""

    call: Call
    last: Call
    similarity: float
    follows_on: bool
    """The call just before it asked the same or got the same."""
    fields: list[tuple[Field, Field]]
    swaps: list[tuple[Field, Field]]
    """The arguments in which unused words took the place of others."""

    @classmethod
    def of(cls, call: Call, last: Call, peers: list[Call], similarity: float, follows_on: bool) -> "Change":
        fields = call.arguments.changes_from(last.arguments)
        unused = call.arguments.words.difference(*[old.arguments.words for old in peers])
        swaps = [pair for pair in fields if not unused.isdisjoint(pair[0].words) and is_swap(*pair)]
        return cls(call, last, similarity, follows_on, fields, swaps)

    @property
    def only_swaps(self) -> bool:
        return len(self.swaps) == len(self.fields) > 0

    @property
    def fills_a_form(self) -> bool:
        """The same call with another subject. Amid rewordings, a swapped word is one more rewording."""
        return self.only_swaps and self.last.outcome != "same_result"

    @property
    def texts(self) -> list[Field]:
        return [now for now, _ in self.fields if now.is_text]


def outcome_of(change: Change, news: News, brief: Brief, earlier: list[Call]) -> Outcome:
    call, last = change.call, change.last
    if last.tool == call.tool and any(takes_next_item(swap, last, brief, earlier) for swap in change.swaps):
        return "item" if news.twins else "new"
    if not call.ok:
        return "same_result"
    if not news.twins:
        return "same_result" if _rewords_a_search(change, news) else "new"
    if change.only_swaps and not news.quotes and (outcome := _counted(change, brief, earlier)):
        return outcome
    return "same_result" if _asks_again(change, news) else "receipt"


def _rewords_a_search(change: Change, news: News) -> bool:
    """The result is old parts in a new mix, or hardly more."""
    texts = change.texts
    if len(texts) != 1 or len(texts[0].words) < 2:
        return False
    return not news.novelty or (change.similarity >= RELATED and not change.fills_a_form)


def _counted(change: Change, brief: Brief, earlier: list[Call]) -> Outcome | None:
    """Where the calls differ in numbers alone."""
    call, last = change.call, change.last
    now, before = call.arguments.figures, last.arguments.figures
    if now == before or any(len(new.words) != len(old.words) for new, old in change.fields):
        return None
    if any(value - was == 1 and nears(value, brief.goals) for value, was in zip(now, before, strict=False)):
        return "item"
    if change.texts:  # a numbered label on a command that stays the same
        unchanged = [field for field in call.arguments.fields.values() if field in last.arguments.fields.values()]
        labelled = len(change.fields) > 1 and any(field.is_text and len(field.words) > 1 for field in unchanged)
        return "same_result" if labelled else None
    fuller = [old for old in earlier[1:3] if old.tool == call.tool and old.result.length > call.result.length + 2]
    past_the_end = last.outcome == "same_result" or any(old.ok for old in fuller)
    return "same_result" if past_the_end else None


def _asks_again(change: Change, news: News) -> bool:
    """The shorter the result, the more the calls must have in common: unrelated writes all get "ok"."""
    call, last = change.call, change.last
    if call.content >= SUBSTANTIAL:
        if news.quotes and (change.only_swaps or last.outcome == "receipt"):
            return False
        if call.content >= LENGTHY and call.arguments.is_brief and len(change.texts) <= 1:
            return True
        return change.similarity >= SIMILAR and not (change.fills_a_form and call.content < LENGTHY)
    if len(change.texts) > 1 or change.fills_a_form or not change.follows_on:
        return False
    if call.arguments.is_brief:
        return change.similarity >= SIMILAR
    return similarity(call.arguments, [last.arguments]) >= NEARLY_SAME
