from django.db import models
from django.utils import timezone

from dashboard.accounts.models import Project
from dashboard.history.models import Agent, Session
from runguard.values import NAME_CHARS


class ConfigVersion(models.Model):
    """One change to an agent's overrides or, with no agent, to the project's defaults. Never edited."""

    class Kind(models.TextChoices):
        EDIT = "edit"
        PAUSE = "pause"
        RESUME = "resume"

    project = models.ForeignKey(Project, models.CASCADE, related_name="config_versions", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, null=True, related_name="config_versions", db_index=False)
    number = models.BigIntegerField(help_text="Counts through the project, so that one number names both layers.")
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.EDIT)
    values = models.JSONField(default=dict, help_text="The whole layer from this version on.")
    author = models.CharField(max_length=200)
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="one_version_per_number")]
        indexes = [models.Index(fields=["agent", "number"], name="version_by_agent")]

    def __str__(self) -> str:
        return f"version {self.number}"


class SessionOrder(models.Model):
    """An operator stops a session, or lets it continue. The key is the order's number."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="orders")
    session = models.ForeignKey(Session, models.CASCADE, related_name="orders")
    do = models.CharField(max_length=10, choices=[("stop", "stop"), ("continue", "continue")])
    author = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.do}, by {self.author}"


class Instance(models.Model):
    """A process that runs an agent, as it last described itself."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="instances", db_index=False)
    writer = models.CharField(max_length=NAME_CHARS)
    host = models.CharField(max_length=NAME_CHARS, blank=True)
    pid = models.BigIntegerField(default=0)
    sdk = models.CharField(max_length=NAME_CHARS, blank=True)
    code = models.JSONField(default=dict, help_text="The fields that its program sets.")
    applied = models.BigIntegerField(null=True, help_text="The config version that it runs.")
    ignored = models.JSONField(default=list, help_text="Fields of that version that its SDK does not understand.")
    polling = models.BooleanField(default=False, help_text="It asks for its config, having no websocket.")
    first_seen_at = models.DateTimeField(default=timezone.now)
    connected_until = models.DateTimeField(help_text="A lease, renewed while it is there, so a crash leaves no ghost.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "writer"], name="one_instance_per_writer")]

    def __str__(self) -> str:
        return f"{self.host}:{self.pid}"
