"""How much of an attempt a tool call wasted. Every loop rule counts in this one measure."""

from msgspec import Struct

from runguard.config import BreakerConfig
from runguard.config.loop_fields import LOOKBACK
from runguard.config.policy import ToolPolicy
from runguard.engine.events import Reading
from runguard.engine.rules.loops.pace import Pace
from runguard.engine.signals.tools.change import SIMILAR
from runguard.engine.signals.tools.novelty import LEAST
from runguard.engine.signals.tools.scores import ToolScores


class Waste(Struct, frozen=True):
    weight: float = 0.0
    """1 is a whole attempt."""
    keeps: float = 1.0
    """The share of earlier waste that still counts after it."""
    repeats: bool = False
    """It tried again what had just been tried."""
    is_progress: bool = False
    """It found something, or may have changed something."""


NEWS = Waste(keeps=0.6, is_progress=True)
SLIGHT_NEWS = Waste(keeps=0.9, is_progress=True)
"""A changed call whose result is hardly new."""
ITEM = Waste(keeps=0.5, is_progress=True)
RECEIPT = Waste(keeps=0.6, is_progress=True)
NOTE = Waste(keeps=0.95, is_progress=True)
NEUTRAL = Waste()
REPEAT = Waste(1.0, repeats=True)
HALF_REPEAT = Waste(0.5, repeats=True)
RECHECK = Waste(0.25)
"""The same call and result, but something had changed, so it was worth a look."""
RUT = Waste(0.75)
"""A second recheck, or a later one."""
NEW_ERROR = Waste(0.25)
UNRAISED_ERROR = Waste()
"""A new result in the form of an error. It may be what was asked for, such as a line of a log."""
RETRY_ERROR = Waste(0.75)
"""A new error, from a call much like the last."""
FAIR_FAILURE = Waste(0.5, repeats=True)
"""A known error, but for another item, or after a change."""
ITEM_FAILURE = Waste(0.25, repeats=True)
"""An error that names the next item of a list."""
PATIENT_FAILURE = Waste(0.35, repeats=True)
"""A known error, after a wait."""

SLIGHT = 0.2
POLL_S, DEAREST_POLL, CHEAPEST_POLL = 2.0, 0.2, 0.04
"""A poll weighs less the longer the wait before it."""


class Scales(Struct):
    changed_in: int = -1
    """The last reply that changed or found something."""
    rechecks: list[int] = []

    def weigh(self, reading: Reading, scores: ToolScores, tool: ToolPolicy, pace: Pace) -> Waste:
        # A call from before the last user turn is unknown to `pace`, and so no evidence.
        like = scores.like if scores.like in pace.replies else None
        if not reading.ok:
            waste = self._failure(scores, like, tool.config, pace)
        elif like is None:
            waste = NEWS
        elif not tool.config.require_progress_check:
            is_recent = pace.calls_since(like) <= tool.config.spiral_window
            is_similar = is_recent and scores.similarity >= tool.config.spiral_similarity
            waste = REPEAT if is_similar or not scores.novelty else NEWS
        else:
            waste = self._success(reading.index, scores, like, pace)
        if tool.polling and scores.outcome == "repeat":
            waste = RECEIPT if reading.ok else PATIENT_FAILURE
        if waste.is_progress:
            self.changed_in = pace.reply
        return waste

    def _success(self, index: int, scores: ToolScores, like: int, pace: Pace) -> Waste:
        changed = self.changed_in > pace.replies[like]
        if scores.outcome == "repeat":
            if wait := pace.wait_since(like):
                return Waste(max(CHEAPEST_POLL, min(DEAREST_POLL, POLL_S / wait)), repeats=True)
            self.rechecks = [*self.rechecks[-LOOKBACK:], index]
            return REPEAT if not changed else RUT if like in self.rechecks else RECHECK
        if scores.fruitless:
            if changed:
                return SLIGHT_NEWS if scores.novelty else NEUTRAL
            return HALF_REPEAT if scores.outcome == "related" else REPEAT
        if scores.outcome == "new":
            if scores.is_error:
                return UNRAISED_ERROR
            return SLIGHT_NEWS if scores.novelty < SLIGHT and scores.similarity < 1 else NEWS
        return {"item": ITEM, "receipt": RECEIPT, "note": NOTE}[scores.outcome]

    def _failure(self, scores: ToolScores, like: int | None, config: BreakerConfig, pace: Pace) -> Waste:
        if not config.require_progress_check:
            return REPEAT
        if like is None:
            return NEW_ERROR
        changed = self.changed_in > pace.replies[like]
        if scores.outcome == "new":
            if scores.similarity == 1 and scores.novelty > LEAST:  # the same call, so something else has moved
                return NEWS if pace.has_succeeded_since(like) else NEW_ERROR
            return RETRY_ERROR if scores.similarity >= SIMILAR and not changed else NEW_ERROR
        if pace.wait_since(like):
            return PATIENT_FAILURE
        if scores.outcome == "item" and scores.novelty:
            return ITEM_FAILURE
        return FAIR_FAILURE if changed or scores.outcome == "item" else REPEAT
