"""Finds trips, and groups the recurring ones."""

from dataclasses import dataclass
from datetime import datetime

from django import forms
from django.db.models import Count, Max, Q, QuerySet

from dashboard.history import figures
from dashboard.history.models import Agent, Trip
from dashboard.pages.queries.filters import REASONS, Filter, choice, name
from dashboard.pages.queries.paging import PAGE_ROWS, Page, page_at, page_of

GROUP = ("agent", "reason", "subject")


@dataclass
class TripGroup:
    """Trips with the same agent, reason and tool."""

    agent: Agent
    reason: str
    subject: str
    count: int
    stops: int
    """Enforced ones."""
    shadows: int
    last_at: datetime
    trend: list[int]
    """Its count in each bar of the period."""


class TripFilter(Filter):
    reason = choice(REASONS, "The failure mode.")
    action = choice([("stop", "Stop"), ("steer", "Steer"), ("log", "Log")], "What the verdict asked for.")
    tool = name("The tool, model or agent that the trip concerns.")
    no_tool = forms.BooleanField(required=False, help_text="Only trips that concern no one tool, such as budgets.")
    shadow = choice([("false", "Enforced"), ("true", "Shadow")], "Whether it was only recorded.")
    mark = choice(
        [("right", "Marked right"), ("wrong", "Marked wrong"), ("none", "Not marked")], "What a person made of it."
    )

    def trips(self) -> QuerySet[Trip]:
        return self._trips(self.scope() & self.during("time"))

    def _trips(self, among: Q) -> QuerySet[Trip]:
        given = self.cleaned_data
        trips = Trip.objects.filter(among)
        trips = trips.filter(**{key: given[key] for key in ("reason", "action") if given[key]})
        if given["tool"] or given["no_tool"]:
            trips = trips.filter(subject=given["tool"])
        if given["shadow"]:
            trips = trips.filter(shadow=given["shadow"] == "true")
        if given["mark"]:
            trips = trips.filter(mark="" if given["mark"] == "none" else given["mark"])
        return trips

    def page(self, cursor: str | None = None, size: int = PAGE_ROWS) -> Page[Trip]:
        return page_of(self.trips().prefetch_related("agent", "session"), "time", cursor, size)

    def groups(self, cursor: str | None = None, size: int = PAGE_ROWS) -> Page[TripGroup]:
        """The largest first."""
        return page_at(self._groups, cursor, size)

    def _groups(self, start: int, stop: int) -> list[TripGroup]:
        tallies = {
            "count": Count("*"),
            "stops": Count("time", filter=Q(action="stop", shadow=False)),
            "shadows": Count("time", filter=Q(shadow=True)),
            "last_at": Max("time"),
        }
        # By agent rather than by project, since that index holds all that is counted.
        counted = (
            self._trips(self.scope(by_agent=True) & self.during("time"))
            .values_list(*GROUP)
            .annotate(**tallies)
            .order_by("-count", "-last_at", *GROUP)
        )
        rows = list(counted[start:stop])
        if not rows:
            return []
        agents = Agent.objects.in_bulk({row[0] for row in rows})
        edges = self.period.edges
        trends = figures.trip_series(self._trips(Q(agent__in=agents)), edges, *GROUP)
        return [
            TripGroup(
                agents[agent], reason, tool, count, stops, shadows, last_at, trends.get((agent, reason, tool), [])
            )
            for agent, reason, tool, count, stops, shadows, last_at in rows
        ]
