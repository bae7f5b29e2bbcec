import uuid

import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import alerts.channels


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Pulse",
            fields=[
                ("name", models.CharField(max_length=30, primary_key=True, serialize=False)),
                ("at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="accounts.project",
                    ),
                ),
                (
                    "revision",
                    models.BigIntegerField(default=0, help_text="Grows when a rule changes, which voids measurements."),
                ),
                ("evaluated_at", models.DateTimeField(null=True)),
                ("unbroken_since", models.DateTimeField(help_text="The end of the last gap in evaluation.", null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Channel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("removed_at", models.DateTimeField(null=True)),
                ("name", models.CharField(max_length=100)),
                ("kind", models.CharField(choices=alerts.channels.kind_choices, max_length=20)),
                ("sealed_address", models.TextField()),
                ("destination", models.CharField(help_text="What may be shown of its address.", max_length=300)),
                (
                    "origin",
                    models.CharField(
                        blank=True, help_text="The server's address, as its last editor saw it.", max_length=300
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "health",
                    models.CharField(
                        choices=[("ok", "Ok"), ("slow", "Slow"), ("failing", "Failing"), ("dead", "Dead")],
                        default="ok",
                        max_length=10,
                    ),
                ),
                ("problem", models.TextField(blank=True)),
                ("failures", models.IntegerField(default=0, help_text="Attempts that failed in a row.")),
                ("delivered_at", models.DateTimeField(null=True)),
                (
                    "free_at",
                    models.DateTimeField(default=django.utils.timezone.now, help_text="Nothing is sent before this."),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="alert_channels",
                        to="accounts.project",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="TripCount",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("agent", models.CharField(max_length=200)),
                ("reason", models.CharField(max_length=30)),
                ("action", models.CharField(max_length=5)),
                ("shadow", models.BooleanField()),
                ("count", models.BigIntegerField(default=0)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="accounts.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("project", "agent", "reason", "action", "shadow"), name="one_trip_count"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Rule",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100)),
                ("enabled", models.BooleanField(default=True)),
                (
                    "metric",
                    models.CharField(
                        choices=[
                            ("trips", "Stops in a window"),
                            ("trip_share", "Share of sessions stopped"),
                            ("spend", "Spend in a window"),
                            ("daily_budget", "Daily budget used"),
                            ("session_cost", "Cost of one session"),
                            ("cost_outlier", "Unusually costly session"),
                            ("silent", "Agent gone silent"),
                        ],
                        default="trips",
                        max_length=20,
                    ),
                ),
                (
                    "threshold",
                    models.FloatField(
                        default=0,
                        help_text="It fires when the value exceeds this.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000000000),
                        ],
                    ),
                ),
                (
                    "window_s",
                    models.IntegerField(
                        default=3600,
                        help_text="How far back it looks.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(604800),
                        ],
                    ),
                ),
                (
                    "min_sessions",
                    models.IntegerField(
                        default=20,
                        help_text="Fewer sessions than this are too few to judge by.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000000),
                        ],
                    ),
                ),
                ("agent", models.CharField(blank=True, help_text="Blank for every agent.", max_length=200)),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("tool_spiral", "Tool spiral"),
                            ("grounding_fixation", "Grounding fixation"),
                            ("parallel_amplification", "Parallel amplification"),
                            ("plugin_storm", "Plugin storm"),
                            ("failure_storm", "Failure storm"),
                            ("no_progress", "No progress"),
                            ("escalation_loop", "Escalation loop"),
                            ("delegation_loop", "Delegation loop"),
                            ("selection_cycle", "Selection cycle"),
                            ("process_cycle", "Process cycle"),
                            ("depth_exceeded", "Depth exceeded"),
                            ("context_drift", "Context drift"),
                            ("history_drift", "History drift"),
                            ("session_drift", "Session drift"),
                            ("retrieval_budget", "Retrieval budget"),
                            ("budget_exceeded", "Budget exceeded"),
                            ("step_limit", "Step limit"),
                            ("paused", "Paused"),
                        ],
                        help_text="Blank for every reason.",
                        max_length=30,
                    ),
                ),
                ("group_by_agent", models.BooleanField(default=False)),
                ("group_by_reason", models.BooleanField(default=False)),
                (
                    "shadow",
                    models.CharField(
                        choices=[
                            ("announce", "Announce them, but never page or pause"),
                            ("count", "Count them as real stops"),
                            ("ignore", "Ignore them"),
                        ],
                        default="announce",
                        max_length=10,
                    ),
                ),
                (
                    "severity",
                    models.CharField(
                        choices=[
                            ("critical", "Critical"),
                            ("error", "Error"),
                            ("warning", "Warning"),
                            ("info", "Info"),
                        ],
                        default="error",
                        max_length=10,
                    ),
                ),
                (
                    "pause_agent",
                    models.BooleanField(default=False, help_text="The incident stays open until someone resumes it."),
                ),
                (
                    "for_s",
                    models.IntegerField(
                        default=0,
                        help_text="The value must stay over the threshold this long.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(604800),
                        ],
                    ),
                ),
                (
                    "keep_firing_s",
                    models.IntegerField(
                        default=60,
                        help_text="The value must stay down this long.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(604800),
                        ],
                    ),
                ),
                (
                    "quiet_s",
                    models.IntegerField(
                        default=900,
                        help_text="With no new stop for this long, it is over. 0 waits for the window to drain.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(604800),
                        ],
                    ),
                ),
                (
                    "resolve_threshold",
                    models.FloatField(
                        blank=True,
                        help_text="The value must fall to this. Blank for the threshold.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000000000),
                        ],
                    ),
                ),
                (
                    "remind_every_s",
                    models.IntegerField(
                        default=14400,
                        help_text="Until someone acknowledges it. 0 for no reminders.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(604800),
                        ],
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "counts_from",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Earlier stops and sessions are history."
                    ),
                ),
                (
                    "fresh_starts",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="By group: the Unix time up to which an incident has dealt with it.",
                    ),
                ),
                (
                    "deleted_at",
                    models.DateTimeField(blank=True, help_text="The row stays while it has incidents.", null=True),
                ),
                ("channels", models.ManyToManyField(blank=True, related_name="rules", to="alerts.channel")),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="alert_rules", to="accounts.project"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Incident",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "key",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, help_text="The dedup key: no other server's is the same."
                    ),
                ),
                ("agent", models.CharField(blank=True, max_length=200)),
                ("reason", models.CharField(blank=True, max_length=30)),
                ("shadow", models.BooleanField(default=False, help_text="Made of stops that were only recorded.")),
                ("is_storm", models.BooleanField(default=False, help_text="It speaks for many incidents of its rule.")),
                ("name", models.CharField(max_length=100)),
                (
                    "metric",
                    models.CharField(
                        choices=[
                            ("trips", "Stops in a window"),
                            ("trip_share", "Share of sessions stopped"),
                            ("spend", "Spend in a window"),
                            ("daily_budget", "Daily budget used"),
                            ("session_cost", "Cost of one session"),
                            ("cost_outlier", "Unusually costly session"),
                            ("silent", "Agent gone silent"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "severity",
                    models.CharField(
                        choices=[
                            ("critical", "Critical"),
                            ("error", "Error"),
                            ("warning", "Warning"),
                            ("info", "Info"),
                        ],
                        max_length=10,
                    ),
                ),
                ("summary", models.TextField()),
                ("value", models.FloatField(default=0)),
                ("peak", models.FloatField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("pending", "Pending"),
                            ("firing", "Firing"),
                            ("recovering", "Recovering"),
                            ("resolved", "Resolved"),
                        ],
                        max_length=10,
                    ),
                ),
                ("state_since", models.DateTimeField()),
                ("counts_from", models.DateTimeField(help_text="The start of the window in which it began.")),
                ("opened_at", models.DateTimeField()),
                ("fired_at", models.DateTimeField(null=True)),
                (
                    "announced_at",
                    models.DateTimeField(help_text="When it was first told, alone or in a storm.", null=True),
                ),
                ("reminded_at", models.DateTimeField(null=True)),
                ("silenced", models.BooleanField(default=False)),
                ("pause", models.CharField(blank=True, choices=[("due", "Due"), ("held", "Held")], max_length=4)),
                ("acknowledged_at", models.DateTimeField(null=True)),
                ("acknowledged_by", models.CharField(blank=True, max_length=200)),
                ("resolved_at", models.DateTimeField(null=True)),
                ("resolved_by", models.CharField(blank=True, max_length=200)),
                (
                    "resolution",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("recovered", "It is over"),
                            ("resumed", "The agent was resumed"),
                            ("by_hand", "Resolved by hand"),
                            ("edited", "The rule was changed"),
                            ("disabled", "The rule was switched off"),
                            ("deleted", "The rule was deleted"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="incidents",
                        to="accounts.project",
                    ),
                ),
                (
                    "storm",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="alerts.incident",
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="incidents", to="alerts.rule"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project", "id"], name="incident_by_project"),
                    models.Index(fields=["project", "announced_at"], name="incident_by_announcement"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("resolved_at__isnull", True)),
                        fields=("project", "rule", "agent", "reason", "shadow", "is_storm"),
                        name="one_open_incident",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Silence",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("agent", models.CharField(blank=True, max_length=200)),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("tool_spiral", "Tool spiral"),
                            ("grounding_fixation", "Grounding fixation"),
                            ("parallel_amplification", "Parallel amplification"),
                            ("plugin_storm", "Plugin storm"),
                            ("failure_storm", "Failure storm"),
                            ("no_progress", "No progress"),
                            ("escalation_loop", "Escalation loop"),
                            ("delegation_loop", "Delegation loop"),
                            ("selection_cycle", "Selection cycle"),
                            ("process_cycle", "Process cycle"),
                            ("depth_exceeded", "Depth exceeded"),
                            ("context_drift", "Context drift"),
                            ("history_drift", "History drift"),
                            ("session_drift", "Session drift"),
                            ("retrieval_budget", "Retrieval budget"),
                            ("budget_exceeded", "Budget exceeded"),
                            ("step_limit", "Step limit"),
                            ("paused", "Paused"),
                        ],
                        max_length=30,
                    ),
                ),
                ("comment", models.CharField(blank=True, max_length=500)),
                ("author", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField()),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="silences", to="accounts.project"
                    ),
                ),
                (
                    "rule",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="silences",
                        to="alerts.rule",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Route",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("thread", models.CharField(blank=True, max_length=100)),
                (
                    "sealed_address",
                    models.TextField(blank=True, help_text="Where the page went: only there can it be resolved."),
                ),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="routes", to="alerts.channel"
                    ),
                ),
                (
                    "incident",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="routes",
                        to="alerts.incident",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("incident", "channel"), name="one_route")],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.UUIDField(default=uuid.uuid4, editable=False)),
                ("event", models.CharField(max_length=12)),
                (
                    "message",
                    models.TextField(help_text="JSON, as text: PostgreSQL's own type would reorder its facts."),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("delivered", "Delivered"), ("failed", "Failed")],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("queued_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("tries", models.IntegerField(default=0)),
                (
                    "plain",
                    models.BooleanField(
                        default=False, help_text="The full message was rejected, so bare text is next."
                    ),
                ),
                ("lease", models.UUIDField(null=True)),
                ("leased_until", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "channel",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="alerts.channel"
                    ),
                ),
                (
                    "route",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="alerts.route"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
                "indexes": [models.Index(fields=["state", "channel", "id"], name="delivery_by_state")],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("event__in", ["trigger", "resolve"])),
                        fields=("route", "event"),
                        name="one_trigger_and_resolve",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Attempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("started_at", models.DateTimeField()),
                ("duration_s", models.FloatField(null=True)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("delivered", "Delivered"),
                            ("retry", "Will retry"),
                            ("rejected", "Rejected"),
                            ("dead", "Destination dead"),
                        ],
                        max_length=10,
                    ),
                ),
                ("detail", models.TextField(blank=True)),
                ("sealed_address", models.TextField(blank=True, help_text="Where it may have opened a page.")),
                (
                    "delivery",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="attempts", to="alerts.delivery"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
    ]
