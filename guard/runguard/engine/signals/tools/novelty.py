"""How much of a result is new, and which earlier results it repeats."""

from itertools import islice

from msgspec import Struct

from runguard.engine.signals.recent import Recent
from runguard.engine.signals.text import utf8
from runguard.engine.signals.tools import hits, retries, twins
from runguard.engine.signals.tools.calls import Call
from runguard.engine.signals.tools.clauses import clauses_of
from runguard.engine.signals.tools.details import LENGTHY, SUBSTANTIAL, OwnWords

WIDE = 15_000
"""A result of up to about so many bytes is read whole when its ends look familiar."""
QUOTING_CHARS = 240
"""A text longer than this and than its call's arguments, with no known clause, is no known text with a quote in it."""
CLAUSES_KEPT = 256
TWINS = 4
FEW_FIGURES = 1
"""A list of known hits may still say "about 7,882 results"."""
MARGINAL = 0.25
"""A reworded search that finds no more than this share of news has found much the same."""
LEAST = 0.05
"""The novelty of a result that is new in one figure, or in a part that was not read."""


class News(Struct, frozen=True):
    novelty: float
    twins: list[Call] = []
    """The earlier calls that got this result, latest first."""
    cousins: list[Call] = []
    """Those that got much of it, as searches share hits."""
    quotes: bool = False
    """It differs from its first twin where it quotes its call."""


ALL_NEW = News(1.0)


def news_in(text: str, call: Call, earlier: list[Call], seen: Recent, goals: list[float]) -> News:
    """`earlier` is latest first. `seen` holds the clauses of earlier results, and learns this one's."""
    result = call.result
    read, clauses, has_gap = result.text, result.clauses, bool(result.middle)
    unseen = seen.unknown(clauses)
    if has_gap and 3 * len(unseen) <= 2 * len(clauses):  # the ends look familiar, so the middle must tell
        has_gap = all(old.result.middle != result.middle for old in earlier)
        if has_gap and len(text) * len(utf8(read)) <= WIDE * len(read):
            read, clauses, has_gap = text, clauses_of(text), False
            unseen = seen.unknown(clauses)
            result.clauses = clauses if len(clauses) <= CLAUSES_KEPT else set(sorted(clauses)[:CLAUSES_KEPT])
    seen.learn(clauses)
    share = len(unseen) / (len(clauses) or 1)
    if not earlier or (share == 1 and len(text) > QUOTING_CHARS + call.arguments.chars):
        return ALL_NEW
    if has_gap:
        return News(max(share, LEAST))
    if len(unseen) > twins.FEW_CLAUSES and share > MARGINAL:
        return News(share)
    return _on_a_close_reading(call, call.study(read), earlier, goals, share)


def _on_a_close_reading(call: Call, own: OwnWords, earlier: list[Call], goals: list[float], share: float) -> News:
    previous = earlier[0]
    if retries.is_retry(call, previous):
        if share and retries.is_next_complaint(call, previous):
            return News(share)
        if retries.has_same_reason(call, own, earlier):
            return News(0.0, [previous], quotes=twins.quotes(call, previous))
    is_answer = call.content >= SUBSTANTIAL
    # Tools that have nothing to do with each other give the same short answers.
    peers = [old for old in earlier if old.ok == call.ok and (old.tool == call.tool or not call.ok or is_answer)]
    if peers and twins.took_an_id_for_a_word(call, own, peers[0]):
        call.result.read_details = peers[0].details
        return News(0.0, peers[:1])
    cousins = hits.cousins_of(call, peers) if is_answer and share <= MARGINAL else []
    alike = list(islice((old for old in _candidates(call, peers) if twins.has_same_wording(call, own, old)), TWINS))
    if alike:
        return _in_known_wording(call, alike, cousins, previous, goals)
    return _of_known_parts(call, own, cousins, share) if cousins else News(share or 1.0)


def _in_known_wording(call: Call, alike: list[Call], cousins: list[Call], previous: Call, goals: list[float]) -> News:
    changed = [twins.new_figures(call, old, previous, goals) for old in alike]
    same = [old for old, figures in zip(alike, changed, strict=True) if not figures]
    if not same:
        if min(changed) <= FEW_FIGURES and call.content >= LENGTHY:
            return News(LEAST, cousins=cousins)
        return News(min(changed) / max(min(changed), len(call.details.figures)))
    if same[0] is not previous and _may_vary_by_chance(call, previous):
        return News(LEAST)
    # Sharing a template with the other calls of a batch says less than getting the very same answer.
    exact = [twin for twin in same if not twins.quotes(call, twin)]
    return News(0.0, exact or same, cousins, quotes=not exact)


def _of_known_parts(call: Call, own: OwnWords, cousins: list[Call], share: float) -> News:
    if (unseen := hits.unseen_figures(call, cousins)) > FEW_FIGURES:  # known words, in a new table
        return News(unseen / len(call.details.figures))
    return News(0.0 if hits.only_quotes_the_question(call, own, cousins) else share, cousins=cousins)


def _may_vary_by_chance(call: Call, previous: Call) -> bool:
    """A die or a gauge, read again, comes back to old values."""
    return call.ok and previous.ok and call.is_same_call(previous) and call.content < SUBSTANTIAL


def _candidates(call: Call, peers: list[Call]) -> list[Call]:
    """The same call, the latest few, and any with the same clauses."""
    key, clauses = call.arguments.key, call.result.clauses
    same_calls = [old for old in peers if old.arguments.key == key][:1]
    others = peers[:TWINS] + [old for old in peers[TWINS:] if old.result.clauses == clauses]
    return same_calls + [old for old in others if not same_calls or old is not same_calls[0]]
