"""What the background work must remember across processes and restarts."""

from django.db import models

from dashboard.accounts.models import Project
from runguard.values import NAME_CHARS


class Watch(models.Model):
    """A project's evaluation. Whoever changes the project's rules or incidents locks this row first."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    revision = models.BigIntegerField(default=0, help_text="Grows when a rule changes, which voids measurements.")
    evaluated_at = models.DateTimeField(null=True)
    unbroken_since = models.DateTimeField(null=True, help_text="The end of the last gap in evaluation.")

    def __str__(self) -> str:
        return f"watch of project {self.pk}"


class Pulse(models.Model):
    """When a background job last did its work."""

    name = models.CharField(max_length=30, primary_key=True)
    at = models.DateTimeField()

    def __str__(self) -> str:
        return self.name


class TripCount(models.Model):
    """Trips ever stored. Unlike history it never shrinks, as Prometheus needs of a counter."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    agent = models.CharField(max_length=NAME_CHARS)
    reason = models.CharField(max_length=30)
    action = models.CharField(max_length=5)
    shadow = models.BooleanField()
    count = models.BigIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "agent", "reason", "action", "shadow"], name="one_trip_count")
        ]

    def __str__(self) -> str:
        return f"{self.count} of {self.reason}"
