"""Numbers, times and names as people read them."""

from datetime import datetime

from django.utils import timezone
from django.utils.dateformat import format as format_date


def money(usd: float | None) -> str:
    """Cents for ordinary sums, and four places for the fractions of a cent that one call costs."""
    if usd is None:
        return "–"
    if usd < 0:
        return f"−{money(-usd)}"
    if 0 < usd < 0.0001:
        return "<$0.0001"
    return f"${usd:.4f}" if 0 < usd < 0.01 else f"${usd:,.2f}"


def number(value: float | None) -> str:
    return "–" if value is None else f"{value:,.2f}".rstrip("0").rstrip(".")


def compact(value: float) -> str:
    for size, suffix in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if abs(value) >= size * 0.9995:
            return f"{number(float(f'{value / size:.3g}'))}{suffix}"
    return number(value)


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    return "<0.1%" if 0 < share < 0.001 else f"{number(round(share * 100, 1))}%"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return "–"
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    for size, unit in ((86_400, "d"), (3600, "h"), (60, "min")):
        if seconds >= size:
            return f"{number(round(seconds / size, 1))} {unit}"
    return f"{number(round(seconds, 1))} s"


def moment(when: datetime) -> str:
    return format_date(timezone.localtime(when), "M j, H:i")


def ago(when: datetime) -> str:
    """How long ago, for the last day; otherwise the date and time."""
    seconds = (timezone.now() - when).total_seconds()
    if not -60 < seconds < 86_400:
        return moment(when)
    if seconds < 60:
        return "just now"
    return f"{seconds // 60:.0f} min ago" if seconds < 3600 else f"{seconds // 3600:.0f} h ago"


def reason_label(reason: str) -> str:
    return reason.replace("_", " ").capitalize()


def outcome_label(action: str, shadow: bool) -> str:
    return f"Would {action}" if shadow else {"stop": "Stopped", "steer": "Steered", "log": "Logged"}[action]
