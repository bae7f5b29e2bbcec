from django.db import models

from dashboard.accounts.models import Project
from dashboard.history.models import Session
from runguard.values import NAME_CHARS


class CallMemory(models.Model):
    """What a remote session's next request needs besides the engine's state: a sealed `memory.Memory`."""

    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="call_memory")
    data = models.BinaryField()
    expires = models.FloatField(db_index=True, help_text="Unix time.")

    def __str__(self) -> str:
        return f"calls of session {self.pk}"


class Arrival(models.Model):
    """The spans of one trace in one export request, acknowledged and not judged yet."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    trace = models.CharField(max_length=32)
    time = models.FloatField()
    rooted = models.BooleanField(help_text="The trace's root span, which ends last, is among them.")
    count = models.IntegerField()
    spans = models.BinaryField(help_text="Sealed.")

    def __str__(self) -> str:
        return f"{self.count} spans of {self.trace}"


class JudgedTrace(models.Model):
    """A trace that may yet get more spans, or the same ones again."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    trace = models.CharField(max_length=32)
    agent = models.CharField(max_length=NAME_CHARS)
    session_id = models.CharField(max_length=NAME_CHARS)
    expires = models.FloatField(help_text="Unix time at which its spans go or, once they have, the row.")
    retired = models.BinaryField(default=b"", help_text="The ids of spans that are in history and no longer here.")
    spans = models.BinaryField(default=b"", help_text="Sealed.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "trace"], name="one_row_per_trace")]
        indexes = [
            models.Index(fields=["project", "session_id"], name="trace_by_session", condition=~models.Q(spans=b"")),
            models.Index(fields=["expires"], name="trace_by_expiry"),
        ]

    def __str__(self) -> str:
        return self.trace


class TracedSession(models.Model):
    """How far a session's traces have been judged."""

    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="traced")
    expires = models.FloatField(db_index=True)
    marks = models.BinaryField(help_text="A `traces.judging.mark` for each step of its kept spans, in order.")
    state = models.BinaryField(help_text="The engine's, sealed, where more spans are likely.")

    def __str__(self) -> str:
        return f"traces of session {self.pk}"


class Lease(models.Model):
    """Lets one worker at a time judge a project's traces, without holding a transaction while it does."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    holder = models.CharField(max_length=32, blank=True)
    until = models.FloatField(default=0)

    def __str__(self) -> str:
        return f"lease on project {self.pk}"
