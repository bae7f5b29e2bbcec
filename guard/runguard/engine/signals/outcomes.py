"""What a known result to a changed call means: work that gets the same receipt, or a question asked again."""

from typing import NamedTuple

from runguard.engine.signals.arguments import Field, is_swap, similarity
from runguard.engine.signals.calls import Call
from runguard.engine.signals.figures import nears
from runguard.engine.signals.novelty import News
from runguard.engine.signals.results import LENGTHY, SUBSTANTIAL
from runguard.engine.signals.text import digest
from runguard.engine.signals.tool_scores import Outcome
from runguard.engine.signals.work_lists import Brief, takes_next_item, were_given

SILENCE = digest("")
RELATED, SIMILAR, NEARLY_SAME = 0.25, 0.5, 0.85


class Change(NamedTuple):
    """How a call differs from the last one that got its result."""

    call: Call
    last: Call
    similarity: float
    follows_on: bool
    """The call just before it asked the same or got the same."""
    fields: list[tuple[Field, Field]]
    swaps: list[tuple[Field, Field]]
    """The arguments that changed, and those of them in which words only took the place of others."""
    unused: set[int]
    """The words that the tool had not been given before."""

    @classmethod
    def of(cls, call: Call, last: Call, peers: list[Call], similarity: float, follows_on: bool) -> "Change":
        fields = call.arguments.changes_from(last.arguments)
        unused = call.arguments.words.difference(*[old.arguments.words for old in peers])
        swaps = [pair for pair in fields if is_swap(*pair)]
        return cls(call, last, similarity, follows_on, fields, swaps, unused)

    @property
    def only_swaps(self) -> bool:
        return len(self.swaps) == len(self.fields) > 0

    @property
    def fills_a_form(self) -> bool:
        """The same call with another subject. Amid rewordings, a single swap is one more rewording."""
        return self.only_swaps and (self.last.swapped or not self.goes_on)

    @property
    def goes_on(self) -> bool:
        return self.last.outcome in ("same_result", "related")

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
    if call.content >= SUBSTANTIAL:
        return "same_result" if _gets_the_same_answer(change, news) else "receipt"
    if outcome := _rewords_a_question(change, brief, earlier):
        return outcome
    return "note" if _is_note(change, earlier) else "receipt"


def _is_note(change: Change, earlier: list[Call]) -> bool:
    if (
        len(change.call.arguments.fields) > 1
        or not change.texts
        or (change.only_swaps and change.similarity >= SIMILAR)
    ):
        return False
    return sum(old.outcome == "new" for old in earlier if old.tool == change.call.tool) <= 1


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
    fuller = [old for old in earlier[1:3] if old.tool == call.tool and old.result.length > call.result.length + 3]
    past_the_end = last.outcome == "same_result" or any(old.ok for old in fuller)
    return "same_result" if past_the_end else None


def _gets_the_same_answer(change: Change, news: News) -> bool:
    call = change.call
    is_question = call.arguments.is_brief and len(change.texts) <= 1
    if news.quotes and (change.only_swaps or change.last.outcome == "receipt" or not is_question):
        return False
    is_phrase = any(text.is_phrase for text in change.texts)
    if change.only_swaps and not change.goes_on and not is_phrase:  # another target, or other coordinates
        return call.content >= LENGTHY and not change.texts
    is_listing = call.result.details is not None and call.result.details.is_listing
    return change.similarity >= SIMILAR or (is_question and (call.content >= LENGTHY or (is_listing and is_phrase)))


def _rewords_a_question(change: Change, brief: Brief, earlier: list[Call]) -> Outcome | None:
    """With a short result the arguments must tell, since unrelated writes all get "ok"."""
    arguments = change.call.arguments
    if len(change.texts) > 1 or change.fills_a_form or not change.follows_on:
        return None
    if not arguments.is_brief or change.call.result.ends == SILENCE:
        return "same_result" if similarity(arguments, [change.last.arguments]) >= NEARLY_SAME else None
    if change.unused and were_given(change.unused, brief, earlier) and not change.goes_on:
        return None
    names_a_new_number = not set(arguments.figures) <= set(change.last.arguments.figures)
    if change.similarity >= SIMILAR and not names_a_new_number:
        return "same_result"
    return "related" if change.goes_on and change.similarity >= RELATED else None
