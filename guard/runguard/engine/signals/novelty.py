"""How much of a result is new, and which earlier results it repeats."""

from typing import NamedTuple

from runguard.engine.signals.calls import LENGTHY, SUBSTANTIAL, Call
from runguard.engine.signals.clauses import clauses_of, tokens_of, wording_of
from runguard.engine.signals.recent import Recent
from runguard.engine.signals.results import cut
from runguard.engine.signals.twins import FEW_CLAUSES, Comparison

SHORT = 240
"""A result of up to so many characters is always read closely."""
WIDE = 16_000
"""How much is read of a long result whose ends look familiar."""
CLAUSES_KEPT = 256
TWINS = 6
SLIGHT = 0.05


class News(NamedTuple):
    novelty: float
    twins: list[Call] = []
    """The earlier calls that got this result, latest first."""
    cousins: list[Call] = []
    """Those that got much of it, as searches share hits."""
    quotes: bool = False
    """It differs from its first twin where it quotes its call."""


def news_in(text: str, ends: str, call: Call, earlier: list[Call], seen: Recent, goals: list[float]) -> News:
    """`earlier` is latest first. `seen` holds the clauses of earlier results, and learns this one's."""
    result = call.result
    clauses, unread = result.clauses, bool(result.middle)
    unseen = seen.unknown(clauses)
    if unread and 3 * len(unseen) <= 2 * len(clauses):
        unread = all(old.result.middle != result.middle for old in earlier)
        if unread:
            ends, rest = cut(text, WIDE)
            clauses, unread = clauses_of(wording_of(tokens_of(ends))), bool(rest)
            unseen = seen.unknown(clauses)
            result.clauses = clauses if len(clauses) <= CLAUSES_KEPT else set(sorted(clauses)[:CLAUSES_KEPT])
    seen.learn(clauses)
    share = len(unseen) / (len(clauses) or 1)
    if unread or (len(unseen) > FEW_CLAUSES and share > 1 / 3 and len(text) > SHORT):
        return News(max(share, SLIGHT))
    own_words, numbers = result.study(ends, call.arguments.words)
    if not earlier or result.details is None:
        return News(1.0)
    comparison = Comparison(call, result.details, own_words, numbers, earlier[0], goals)
    return _compare(comparison, earlier, share, may_be_twin=len(unseen) <= FEW_CLAUSES)


def _compare(comparison: Comparison, earlier: list[Call], share: float, may_be_twin: bool) -> News:
    call = comparison.call
    peers = [old for old in earlier if could_repeat(call, old)]
    cousins = [old for old in peers if _shares_much(call, old)] if call.content >= SUBSTANTIAL else []
    alike = [old for old in peers if comparison.has_wording_of(old)] if may_be_twin else []
    if not alike:
        return News(share if share or cousins else 1.0, cousins=cousins)
    alike[TWINS:] = [old for old in alike[TWINS:] if old.is_same_call(call)][:1]
    changed = [comparison.new_figures(old) for old in alike]
    if twins := [old for old, figures in zip(alike, changed, strict=True) if not figures]:
        for twin in twins:  # what held for both must be there to tell the next result from them
            twin.result.details = twin.result.details or comparison.details
        return News(0.0, twins, cousins, comparison.quotes(twins[0]))
    if min(changed) == 1 and call.content >= LENGTHY:  # "About 7,882 results", and the same hits
        return News(SLIGHT, cousins=cousins)
    return News(min(changed) / max(min(changed), len(comparison.details.figures)))


def could_repeat(call: Call, old: Call) -> bool:
    """Tools that have nothing to do with each other give the same short answers."""
    return old.ok == call.ok and (old.tool == call.tool or not call.ok or call.content >= SUBSTANTIAL)


def _shares_much(call: Call, old: Call) -> bool:
    mine, theirs = call.result.clauses, old.result.clauses
    return old.content >= SUBSTANTIAL and 3 * len(mine & theirs) >= len(mine)
