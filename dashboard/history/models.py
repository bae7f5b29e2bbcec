import msgspec
from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from dashboard.accounts.models import Project
from runguard.engine.verdicts import Verdict
from runguard.values import NAME_CHARS

LISTED_BY = ("id", "started_at", "last_at", "trip_count")


class Agent(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="agents", db_index=False)
    name = models.CharField(max_length=NAME_CHARS)
    created_at = models.DateTimeField(default=timezone.now)
    last_step_at = models.DateTimeField(null=True)
    steps = models.BigIntegerField(default=0, help_text="How many are stored.")
    dropped = models.BigIntegerField(default=0, help_text="Entries lost to a full queue, or unreadable on arrival.")
    deleted_usd = models.FloatField(default=0, help_text="What sessions that a person deleted had spent on one day.")
    deleted_day = models.BigIntegerField(default=0, help_text="The Unix time at which that UTC day began.")
    paused = models.BooleanField(default=False, help_text="Change it through `control.config`.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_agent_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("tuning:agent", args=[self.project.slug, self.pk])


class Session(models.Model):
    """The summary of one run or conversation. Its journal is in its chunks."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="sessions", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="sessions", db_index=False)
    external_id = models.CharField(max_length=NAME_CHARS, help_text="What callers and the API call `session_id`.")
    parent = models.CharField(
        max_length=NAME_CHARS, blank=True, help_text="The `external_id` of the one that began it."
    )
    labels = models.JSONField(default=dict)
    opening = models.TextField(blank=True, help_text="The start of its first user turn, as stored.")
    started_at = models.DateTimeField()
    last_at = models.DateTimeField(help_text="The time of its latest entry.")
    closed = models.BooleanField(default=False)
    detached = models.BooleanField(default=False, help_text="Shared, but at some point judged without its past.")

    entries = models.BigIntegerField(default=0, help_text="The length of its journal.")
    steps = models.BigIntegerField(default=0)
    model_calls = models.BigIntegerField(default=0)
    tool_calls = models.BigIntegerField(default=0)
    input_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    cost_usd = models.FloatField(default=0)
    waste_usd = models.FloatField(default=0, help_text="Fruitless steps, and the model calls that asked for them.")
    unpriced = models.BooleanField(default=False, help_text="A model in it was charged the cautious rate.")
    depth = models.BigIntegerField(default=0, help_text="The deepest that it nested.")
    circuit = models.CharField(max_length=10, default="closed")
    config_version = models.BigIntegerField(default=0, help_text="The latest in force.")
    # A pause of the whole agent says nothing about a session, so it is in none of these.
    trip_count = models.IntegerField(default=0)
    steers = models.IntegerField(default=0, help_text="Enforced ones.")
    stops = models.IntegerField(default=0, help_text="Enforced ones.")
    shadow_stops = models.IntegerField(default=0)
    reason = models.CharField(max_length=30, blank=True, help_text="Of its latest stop or, with none, its latest trip.")

    carry = models.BinaryField(default=b"", help_text="What the tally needs to take in further entries.")
    loose_chunks = models.IntegerField(default=0, help_text="Chunks written since the last compaction.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["external_id", "agent"], name="one_session_per_id")]
        indexes = [
            models.Index(fields=["project", "started_at"], name="session_by_start"),
            models.Index(fields=["agent", "started_at"], name="session_by_agent"),
            models.Index(fields=["project", "last_at"], name="session_by_activity"),
            models.Index(fields=["project", "started_at"], name="session_with_trips", condition=Q(trip_count__gt=0)),
            # Wide, so that a list in this order is filtered without reading the table.
            models.Index(fields=["project", "cost_usd", *LISTED_BY], name="session_by_cost"),
            models.Index(fields=["project", "waste_usd", *LISTED_BY], name="session_by_waste"),
            models.Index(fields=["project", "parent"], name="session_by_parent", condition=~Q(parent="")),
            models.Index(fields=["id"], name="session_to_compact", condition=Q(loose_chunks__gt=1)),
        ]

    def __str__(self) -> str:
        return self.external_id

    def get_absolute_url(self) -> str:
        return reverse("pages:session", args=[self.project.slug, self.pk])


class EngineState(models.Model):
    """A shared session's `runguard.recorder.SessionState`, from which any process can carry on."""

    session = models.OneToOneField(Session, models.CASCADE, primary_key=True, related_name="engine_state")
    state = models.BinaryField()

    def __str__(self) -> str:
        return f"state of session {self.pk}"


class Chunk(models.Model):
    """Consecutive entries of a session's journal, compressed. `history.journal` reads them."""

    session = models.ForeignKey(Session, models.CASCADE, related_name="chunks", db_index=False)
    first = models.BigIntegerField(help_text="The position of its first entry in the journal.")
    count = models.IntegerField()
    format = models.SmallIntegerField()
    indexed = models.BooleanField(default=False, help_text="Its words are in the search index.")
    keywords = models.TextField(blank=True, help_text="The session's id and labels, where they came with this chunk.")
    data = models.BinaryField()

    class Meta:
        indexes = [
            models.Index(fields=["session", "first"], name="chunk_by_position"),
            models.Index(fields=["id"], name="chunk_to_index", condition=Q(indexed=False)),
        ]

    def __str__(self) -> str:
        return f"{self.count} entries from {self.first}"


class Trip(models.Model):
    """One verdict."""

    class Mark(models.TextChoices):
        RIGHT = "right"
        WRONG = "wrong"

    project = models.ForeignKey(Project, models.CASCADE, related_name="trips", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="trips", db_index=False)
    session = models.ForeignKey(Session, models.CASCADE, related_name="trips")
    time = models.DateTimeField()
    received_at = models.DateTimeField(default=timezone.now, help_text="Later than `time` if its batch was held up.")
    position = models.BigIntegerField(help_text="Of its entry in the session's journal.")

    reason = models.CharField(max_length=30)
    action = models.CharField(max_length=5)
    shadow = models.BooleanField(default=False)
    detail = models.TextField()
    field = models.CharField(max_length=NAME_CHARS)
    limit = models.FloatField(default=0)
    value = models.FloatField(default=0)
    subject = models.CharField(max_length=NAME_CHARS, blank=True, help_text="The tool, model or agent concerned.")
    step = models.BigIntegerField(default=0)
    steps = models.JSONField(default=list)

    config_version = models.BigIntegerField(default=0)
    cost_usd = models.FloatField(default=0, help_text="What the session had spent by then.")
    refusals = models.BigIntegerField(default=0, help_text="Attempts refused after it, while it held.")
    pause = models.BigIntegerField(null=True, help_text="For a pause of the agent, the config version that began it.")

    mark = models.CharField(max_length=5, choices=Mark, blank=True)
    marked_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", db_index=False
    )
    marked_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["agent", "pause"], condition=Q(pause__isnull=False), name="one_per_pause")
        ]
        indexes = [
            # Wide, so that counts over a period never read the table.
            models.Index(fields=["project", "time", "action", "shadow", "reason", "agent"], name="trip_by_time"),
            models.Index(fields=["agent", "time", "reason", "subject", "action", "shadow"], name="trip_by_agent"),
            models.Index(fields=["project", "received_at"], name="trip_by_arrival"),
        ]

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}"

    def get_absolute_url(self) -> str:
        return reverse("pages:trip", args=[self.project.slug, self.pk])

    @property
    def verdict(self) -> Verdict:
        fields = {name: getattr(self, name) for name in Verdict.__struct_fields__}
        return msgspec.convert(fields, Verdict)


class Rollup(models.Model):
    """An agent's totals for one minute, quarter of an hour, hour or UTC day. `history.figures` reads them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="rollups", db_index=False)
    width = models.IntegerField(help_text="In seconds.")
    start = models.BigIntegerField(help_text="Unix time.")

    # A session counts where it started, whenever it trips, so that a share of sessions never exceeds 1.
    sessions = models.BigIntegerField(default=0)
    stopped_sessions = models.BigIntegerField(default=0)
    shadow_stopped_sessions = models.BigIntegerField(default=0)
    steps = models.BigIntegerField(default=0)
    input_tokens = models.BigIntegerField(default=0)
    output_tokens = models.BigIntegerField(default=0)
    cost_usd = models.FloatField(default=0)
    waste_usd = models.FloatField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["agent", "width", "start"], name="one_rollup")]
        indexes = [models.Index(fields=["project", "width", "start"], name="rollup_by_time")]

    def __str__(self) -> str:
        return f"{self.width} s from {self.start}"
