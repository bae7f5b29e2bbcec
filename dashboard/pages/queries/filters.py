"""What the filters in a URL have in common: a project, an agent and a period."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Q, Subquery

from dashboard.accounts.models import Project
from dashboard.history.models import Agent
from dashboard.pages.formats import reason_label
from dashboard.pages.queries.periods import DAY, HOUR, MINUTE, Period
from runguard.reasons import Reason
from runguard.values import NAME_CHARS

UNITS = {"m": MINUTE, "h": HOUR, "d": DAY}
RANGE = re.compile(r"^([1-9][0-9]{0,3})([mhd])\Z")
EARLIEST, LATEST = datetime(2000, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)
REASONS = [(reason.value, reason_label(reason)) for reason in Reason]


def choice(options: list[tuple[str, str]], help_text: str) -> forms.ChoiceField:
    return forms.ChoiceField(choices=options, required=False, help_text=help_text)


def name(help_text: str) -> forms.CharField:
    return forms.CharField(max_length=NAME_CHARS, required=False, strip=False, help_text=help_text)


class MomentField(forms.DateTimeField):
    def validate(self, value: datetime | None) -> None:
        if value is not None and not EARLIEST <= value <= LATEST:
            raise ValidationError(f"Give a time between the years {EARLIEST.year} and {LATEST.year}.")


class Filter(forms.Form):
    """Check `is_valid()` first. A bad value names its field in `errors`."""

    default_range = ""
    """With none, all that is stored."""

    agent = name("An agent's name.")
    range = forms.RegexField(
        RANGE,
        required=False,
        help_text="The time up to now, such as 90m, 24h or 7d.",
        error_messages={"invalid": "Give minutes, hours or days, such as 90m, 24h or 7d."},
    )
    since = MomentField(required=False, help_text="ISO 8601. Wins over `range`.")
    until = MomentField(required=False, help_text="ISO 8601, exclusive.")

    def __init__(self, project: Project, parameters: Mapping[str, Any]) -> None:
        super().__init__(parameters)
        self.project = project

    def clean(self) -> dict[str, Any]:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until.timestamp() <= since.timestamp():
            self.add_error("until", "The end must come after the start.")
        return self.cleaned_data

    @property
    def span(self) -> str:
        """The `range` in force, if any is."""
        return "" if self.cleaned_data.get("since") else self.cleaned_data.get("range") or self.default_range

    @property
    def is_timed(self) -> bool:
        return bool(self.span or self.cleaned_data.get("since") or self.cleaned_data.get("until"))

    @cached_property
    def period(self) -> Period:
        since, until = (when and when.astimezone(UTC) for when in map(self.cleaned_data.get, ("since", "until")))
        match = RANGE.match(self.span)
        span = int(match[1]) * UNITS[match[2]] if match else self.project.retention_days * DAY
        if since:
            return Period(since, until or max(Period.last(MINUTE).end, since + MINUTE))
        return Period(until - span, until) if until else Period.last(span)

    @property
    def parameters(self) -> dict[str, str]:
        """The agent and the period, for a link to another page."""
        times = self.period.parameters if self.is_timed else {}
        if self.span and not self.cleaned_data.get("until"):
            times = {"range": self.span}
        return ({"agent": self.cleaned_data["agent"]} if self.cleaned_data.get("agent") else {}) | times

    @cached_property
    def agent_names(self) -> list[str]:
        return list(Agent.objects.filter(project=self.project).order_by("name").values_list("name", flat=True))

    def scope(self, by_agent: bool = False) -> Q:
        """Rows of the project, or of the one agent: its index is the narrower, and it implies the project."""
        if not self.cleaned_data["agent"]:
            return Q(agent__in=self.project.agents.values("pk")) if by_agent else Q(project=self.project)
        named = Agent.objects.filter(project=self.project, name=self.cleaned_data["agent"])
        return Q(agent=Subquery(named.values("pk")))

    def during(self, field: str) -> Q:
        if not self.is_timed:
            return Q()
        return Q(**{f"{field}__gte": self.period.start, f"{field}__lt": self.period.end})
