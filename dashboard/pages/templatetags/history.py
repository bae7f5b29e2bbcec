"""Tags for the pages about trips and sessions."""

from collections.abc import Sequence

from django import template
from django.utils.html import format_html

from dashboard.pages.links import Links
from dashboard.pages.queries.sessions import is_running

register = template.Library()
register.filter(is_running)

SPARK_HEIGHT = 22
SPARK = (
    '<svg class="spark" viewBox="0 0 {} {}" preserveAspectRatio="none" role="img" aria-label="{}"><path d="{}"/></svg>'
)


@register.filter
def per(part: float, whole: float) -> float | None:
    return part / whole if whole else None


@register.simple_tag
def trips_link(links: Links, **filters: object) -> str:
    return links.trips(**filters)


@register.simple_tag
def sessions_link(links: Links, **filters: object) -> str:
    return links.sessions(**filters)


@register.simple_tag
def sparkline(counts: Sequence[int]) -> str:
    """Small bars, oldest first. An empty one is a dot on the baseline."""
    most, half = max(counts, default=0) or 1, len(counts) // 2
    bars = "".join(
        f"M{place + 0.5} {SPARK_HEIGHT}v-{max(count / most * SPARK_HEIGHT, 3) if count else 0.5:.1f}"
        for place, count in enumerate(counts)
    )
    told = f"{sum(counts[:half])} in the first half of the period, {sum(counts[half:])} in the second"
    return format_html(SPARK, len(counts) or 1, SPARK_HEIGHT, told, bars)
