"""What the pages with a filter bar share."""

from typing import Any, TypeVar

from django.utils import timezone

from dashboard.accounts.access import ProjectRequest
from dashboard.pages.queries.filters import Filter

AnyFilter = TypeVar("AnyFilter", bound=Filter)

RANGES = {"1h": 0, "6h": 0, "24h": 1, "7d": 7, "14d": 14, "30d": 30, "90d": 90}
"""With the days of retention that each needs."""
NOT_KEPT = ("range", "since", "until", "cursor")
"""When another period is chosen."""


def filter_bar(kind: type[AnyFilter], request: ProjectRequest) -> tuple[AnyFilter, dict[str, Any]]:
    """The URL's filters, and the context for their bar. A bad one is named on the page and left out."""
    parameters, ignored = request.GET.copy(), []
    while not (filters := kind(request.project, parameters)).is_valid():
        for name, errors in filters.errors.items():
            ignored.append(f"The filter “{name}” was left out. {str(errors[0])[:200]}")
            del parameters[name]
    period = filters.period
    return filters, {
        "filters": filters,
        "ignored": ignored,
        "ranges": [span for span, days in RANGES.items() if days <= request.project.retention_days],
        "custom": filters.is_timed and "range" not in filters.parameters,
        "since": f"{timezone.localtime(period.start):%Y-%m-%dT%H:%M}",
        "until": f"{timezone.localtime(period.end):%Y-%m-%dT%H:%M}",
        "other_filters": {name: value for name, value in parameters.items() if name not in NOT_KEPT},
        "narrowed": any(filters.cleaned_data[name] for name in filters.fields if name != "sort"),
    }
