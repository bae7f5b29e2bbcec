"""What is being tuned: one agent's overrides or, with no agent, a project's defaults."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from msgspec.structs import replace

from dashboard.accounts.models import Project
from dashboard.control import config
from dashboard.control.models import ConfigVersion
from dashboard.history.models import Agent, Session
from dashboard.tuning.programs import layers_of
from runguard.config import Layers


@dataclass
class Scope:
    project: Project
    agent: Agent | None = None

    @property
    def layer(self) -> str:
        """The field of `Layers` that an edit replaces."""
        return "dashboard" if self.agent else "project"

    @cached_property
    def saved(self) -> ConfigVersion:
        return config.current(self.project, self.agent)

    @cached_property
    def layers(self) -> Layers:
        """What a new session would run under."""
        if self.agent:
            return layers_of([self.agent])[self.agent.pk]
        return Layers(project=self.saved.values, version=self.saved.number)

    def layers_with(self, values: dict[str, Any]) -> Layers:
        return replace(self.layers, **{self.layer: values})

    def versions(self) -> QuerySet[ConfigVersion]:
        return ConfigVersion.objects.filter(project=self.project, agent=self.agent)

    def values_at(self, number: int) -> dict[str, Any]:
        return self.versions().filter(number__lte=number).values_list("values", flat=True).first() or {}

    def sessions(self) -> QuerySet[Session]:
        """The newest first."""
        return (self.agent or self.project).sessions.order_by("-started_at", "-pk")

    def url(self, view: str, *arguments: int) -> str:
        agent = [self.agent.pk] if self.agent else []
        return reverse(f"tuning:{view}", args=[self.project.slug, *agent, *arguments])

    def get_absolute_url(self) -> str:
        return self.url("agent" if self.agent else "defaults")
