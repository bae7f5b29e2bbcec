"""Incidents, and the silences that keep them quiet."""

from datetime import datetime
from typing import NamedTuple
from uuid import uuid4

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from alerts.models.rules import REASONS, Rule
from dashboard.accounts.models import Project
from runguard.values import NAME_CHARS


class Group(NamedTuple):
    """What one incident of a rule is about. Blank means all."""

    agent: str = ""
    reason: str = ""
    shadow: bool = False

    @property
    def key(self) -> str:
        return f"{self.shadow:d}/{self.reason}/{self.agent}"


class Incident(models.Model):
    class State(models.TextChoices):
        PENDING = "pending"
        FIRING = "firing"
        RECOVERING = "recovering"
        RESOLVED = "resolved"

    class Resolution(models.TextChoices):
        RECOVERED = "recovered", "It is over"
        RESUMED = "resumed", "The agent was resumed"
        BY_HAND = "by_hand", "Resolved by hand"
        EDITED = "edited", "The rule was changed"
        DISABLED = "disabled", "The rule was switched off"
        DELETED = "deleted", "The rule was deleted"

    class Pause(models.TextChoices):
        DUE = "due"
        HELD = "held"

    project = models.ForeignKey(Project, models.CASCADE, related_name="incidents", db_index=False)
    rule = models.ForeignKey(Rule, models.CASCADE, related_name="incidents")
    key = models.UUIDField(default=uuid4, editable=False, help_text="The dedup key: no other server's is the same.")
    agent = models.CharField(max_length=NAME_CHARS, blank=True)
    reason = models.CharField(max_length=30, blank=True)
    shadow = models.BooleanField(default=False, help_text="Made of stops that were only recorded.")
    is_storm = models.BooleanField(default=False, help_text="It speaks for many incidents of its rule.")
    storm = models.ForeignKey("self", models.CASCADE, null=True, related_name="members")

    # As they were when it fired, since the rule can change.
    name = models.CharField(max_length=100)
    metric = models.CharField(max_length=20, choices=Rule.Metric)
    severity = models.CharField(max_length=10, choices=Rule.Severity)
    summary = models.TextField()
    value = models.FloatField(default=0)
    peak = models.FloatField(default=0)

    state = models.CharField(max_length=10, choices=State)
    state_since = models.DateTimeField()
    counts_from = models.DateTimeField(help_text="The start of the window in which it began.")
    opened_at = models.DateTimeField()
    fired_at = models.DateTimeField(null=True)
    announced_at = models.DateTimeField(null=True, help_text="When it was first told, alone or in a storm.")
    reminded_at = models.DateTimeField(null=True)
    silenced = models.BooleanField(default=False)
    pause = models.CharField(max_length=4, choices=Pause, blank=True)
    acknowledged_at = models.DateTimeField(null=True)
    acknowledged_by = models.CharField(max_length=200, blank=True)
    resolved_at = models.DateTimeField(null=True)
    resolved_by = models.CharField(max_length=200, blank=True)
    resolution = models.CharField(max_length=10, choices=Resolution, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "rule", "agent", "reason", "shadow", "is_storm"],
                condition=Q(resolved_at__isnull=True),
                name="one_open_incident",
            )
        ]
        indexes = [
            models.Index(fields=["project", "id"], name="incident_by_project"),
            models.Index(fields=["project", "announced_at"], name="incident_by_announcement"),
        ]

    def __str__(self) -> str:
        return f"{self.name}: {self.agent}" if self.agent else self.name

    def get_absolute_url(self) -> str:
        return reverse("alerts:incident", args=[self.project.slug, self.pk])

    @property
    def group(self) -> Group:
        return Group(self.agent, self.reason, self.shadow)

    @property
    def duration_s(self) -> float:
        return ((self.resolved_at or timezone.now()) - (self.fired_at or self.opened_at)).total_seconds()


class Silence(models.Model):
    """Holds back the messages of matching incidents until it expires. Blank matches all."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="silences")
    rule = models.ForeignKey(Rule, models.CASCADE, null=True, blank=True, related_name="silences")
    agent = models.CharField(max_length=NAME_CHARS, blank=True)
    reason = models.CharField(max_length=30, choices=REASONS, blank=True)
    comment = models.CharField(max_length=500, blank=True)
    author = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return ", ".join(str(part) for part in (self.rule, self.agent, self.reason) if part) or "Everything"

    def active(self, now: datetime | None = None) -> bool:
        return self.expires_at > (now or timezone.now())

    def covers(self, rule_id: int, agent: str, reason: str) -> bool:
        return self.rule_id in (None, rule_id) and self.agent in ("", agent) and self.reason in ("", reason)
