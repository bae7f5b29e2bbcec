"""How agents stand: their mode, their money, their processes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from dashboard.accounts.models import Project
from dashboard.control.models import Instance
from dashboard.history import figures
from dashboard.history.models import Agent, Trip
from dashboard.pages.queries.sessions import IDLE
from dashboard.tuning.programs import layers_of
from dashboard.tuning.scope import Scope
from runguard.config import BreakerConfig, Policy

WEEK = timedelta(days=7)


@dataclass
class Status:
    agent: Agent
    config: BreakerConfig
    week: figures.Figures
    spent_today_usd: float
    instances: int

    @property
    def unbudgeted(self) -> bool:
        return self.config.budget_usd is None and self.config.daily_budget_usd is None

    @property
    def daily_share(self) -> float | None:
        """How much of the daily budget is used."""
        budget = self.config.daily_budget_usd
        return None if budget is None else self.spent_today_usd / budget if budget else 1.0


def statuses(project: Project, agents: Sequence[Agent]) -> list[Status]:
    """Any number take the same few queries."""
    now = timezone.now()
    layers, spent = layers_of(agents), figures.spent_today(agents)
    week = figures.by_agent(project, now - WEEK, now, agents)
    connected = dict(_connected().filter(agent__in=agents).values_list("agent").annotate(Count("pk")))
    return [
        Status(
            agent=agent,
            config=Policy.of(layers[agent.pk]).config,
            week=week.get(agent.pk, figures.Figures()),
            spent_today_usd=spent[agent.pk].usd,
            instances=connected.get(agent.pk, 0),
        )
        for agent in agents
    ]


@dataclass
class Rollout:
    version: int
    connected: int
    applied: int
    outdated: int
    """Those whose SDK is too old for some field."""


def instances_of(scope: Scope) -> QuerySet[Instance]:
    whose = Q(agent=scope.agent) if scope.agent else Q(agent__project=scope.project)
    return _connected().filter(whose)


def rollout(scope: Scope) -> Rollout:
    version = scope.layers.version
    counts = instances_of(scope).aggregate(
        connected=Count("pk"),
        current=Count("pk", filter=Q(applied__gte=version)),
        outdated=Count("pk", filter=~Q(ignored=[])),
    )
    return Rollout(version, counts["connected"], counts["current"], counts["outdated"])


@dataclass
class Steering:
    """Of the last week's finished sessions: those that were steered, and those of them that needed no stop."""

    steered: int
    ended: int

    @property
    def share(self) -> float | None:
        return self.ended / self.steered if self.steered else None


def steering(agent: Agent) -> Steering:
    now = timezone.now()
    steers = Trip.objects.filter(agent=agent, time__gte=now - WEEK, action="steer", shadow=False)
    finished = Q(session__closed=True) | Q(session__last_at__lt=now - IDLE) | Q(session__stops__gt=0)
    counts = steers.filter(finished).aggregate(
        steered=Count("session", distinct=True), ended=Count("session", distinct=True, filter=Q(session__stops=0))
    )
    return Steering(**counts)


def _connected() -> QuerySet[Instance]:
    return Instance.objects.filter(connected_until__gt=timezone.now())
