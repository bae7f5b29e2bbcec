from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import render

from dashboard.accounts.access import ProjectRequest, project_view
from dashboard.history.models import Trip
from dashboard.pages import formats
from dashboard.pages.charts import overview as charts
from dashboard.pages.links import Links
from dashboard.pages.queries.overview import Overview, OverviewFilter
from dashboard.pages.queries.paging import page_of
from dashboard.pages.views.filtered import filter_bar

FEED_ROWS = 6


class Change(NamedTuple):
    """A figure against the period before."""

    text: str
    before: str
    tone: str


@project_view()
def overview(request: ProjectRequest) -> HttpResponse:
    filters, context = filter_bar(OverviewFilter, request)
    found, links = Overview(filters), Links(request.project, **filters.parameters)
    context |= {
        "overview": found,
        "changes": _changes(found),
        "trips_chart": charts.trips_by_reason(found),
        "spend_chart": charts.spend_by_agent(found),
        "links": links,
        "feed": _feed(filters),
    }
    return render(request, "pages/overview.html", context)


@project_view()
def feed(request: ProjectRequest) -> HttpResponse:
    filters, context = filter_bar(OverviewFilter, request)
    return render(request, "pages/feed.html", context | {"feed": _feed(filters)})


@project_view()
def first_step(request: ProjectRequest) -> HttpResponse:
    return render(request, "pages/first_step.html")


def _feed(filters: OverviewFilter) -> list[Trip]:
    """The latest trips, whatever the period."""
    trips = Trip.objects.filter(filters.scope()).prefetch_related("agent")
    return page_of(trips, "time", size=FEED_ROWS).rows


def _changes(found: Overview) -> dict[str, Change]:
    describers = {
        "sessions": formats.number,
        "trips": formats.number,
        "trip_rate": formats.percent,
        "cost_usd": formats.money,
        "waste_usd": formats.money,
    }
    changes = {}
    for name, describe in describers.items() if found.previous else ():
        now, before = getattr(found.headline, name), getattr(found.previous, name)
        if now is None or not before:
            text = ""
        elif name == "trip_rate":
            text = f"{(now - before) * 100:+.1f} pt"
        else:
            text = f"{now / before:,.0f}×" if now >= 10 * before else f"{(now - before) / before:+.0%}"
        # More sessions or more spend is not in itself bad.
        judged = text and name not in ("sessions", "cost_usd") and now != before
        tone = ("text-danger" if now > before else "text-success") if judged else ""
        changes[name] = Change(text.replace("-", "−"), describe(before) if before else "None", tone)
    return changes
