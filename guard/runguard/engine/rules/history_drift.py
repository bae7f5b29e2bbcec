"""Late model calls cost a multiple of early ones."""

from msgspec import Struct

from runguard.engine.verdicts import Finding
from runguard.reasons import Reason

SAMPLE = 5


class HistoryDrift(Struct, omit_defaults=True):
    early: list[tuple[int, float]] = []
    late: list[tuple[int, float]] = []
    """The index and cost of the first, and of the latest, model calls. No call is in both."""

    def charge(self, index: int, usd: float) -> None:
        if len(self.early) < SAMPLE:
            self.early.append((index, usd))
        else:
            self.late = [*self.late[1 - SAMPLE :], (index, usd)]

    def check(self, limit: float) -> list[Finding]:
        if len(self.late) < SAMPLE:
            return []
        ratio = sum(usd for _, usd in self.late) / sum(usd for _, usd in self.early)
        if ratio <= limit:
            return []
        finding = Finding(
            reason=Reason.HISTORY_DRIFT,
            action="stop",
            detail=f"The last {SAMPLE} model calls cost {ratio:.1f} times as much as the first {SAMPLE}.",
            field="cost_drift_ratio",
            limit=limit,
            value=ratio,
            steps=[index for index, _ in self.early + self.late],
        )
        return [finding]
