import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import dashboard.history.search_table


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("auth", "__first__"),
    ]

    operations = [
        migrations.CreateModel(
            name="Agent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("last_step_at", models.DateTimeField(null=True)),
                ("steps", models.BigIntegerField(default=0, help_text="How many are stored.")),
                (
                    "dropped",
                    models.BigIntegerField(
                        default=0, help_text="Entries lost to a full queue, or unreadable on arrival."
                    ),
                ),
                (
                    "deleted_usd",
                    models.FloatField(default=0, help_text="What sessions that a person deleted had spent on one day."),
                ),
                (
                    "deleted_day",
                    models.BigIntegerField(default=0, help_text="The Unix time at which that UTC day began."),
                ),
                ("paused", models.BooleanField(default=False, help_text="Change it through `control.config`.")),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="agents",
                        to="accounts.project",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "name"), name="one_agent_per_name")],
            },
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "external_id",
                    models.CharField(help_text="What callers and the API call `session_id`.", max_length=200),
                ),
                (
                    "parent",
                    models.CharField(
                        blank=True, help_text="The `external_id` of the one that began it.", max_length=200
                    ),
                ),
                ("labels", models.JSONField(default=dict)),
                ("opening", models.TextField(blank=True, help_text="The start of its first user turn, as stored.")),
                ("started_at", models.DateTimeField()),
                ("last_at", models.DateTimeField(help_text="The time of its latest entry.")),
                ("closed", models.BooleanField(default=False)),
                (
                    "detached",
                    models.BooleanField(default=False, help_text="Shared, but at some point judged without its past."),
                ),
                ("entries", models.BigIntegerField(default=0, help_text="The length of its journal.")),
                ("steps", models.BigIntegerField(default=0)),
                ("model_calls", models.BigIntegerField(default=0)),
                ("tool_calls", models.BigIntegerField(default=0)),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("cost_usd", models.FloatField(default=0)),
                (
                    "waste_usd",
                    models.FloatField(default=0, help_text="Fruitless steps, and the model calls that asked for them."),
                ),
                (
                    "unpriced",
                    models.BooleanField(default=False, help_text="A model in it was charged the cautious rate."),
                ),
                ("depth", models.BigIntegerField(default=0, help_text="The deepest that it nested.")),
                ("circuit", models.CharField(default="closed", max_length=10)),
                ("config_version", models.BigIntegerField(default=0, help_text="The latest in force.")),
                ("trip_count", models.IntegerField(default=0)),
                ("steers", models.IntegerField(default=0, help_text="Enforced ones.")),
                ("stops", models.IntegerField(default=0, help_text="Enforced ones.")),
                ("shadow_stops", models.IntegerField(default=0)),
                (
                    "reason",
                    models.CharField(
                        blank=True, help_text="Of its latest stop or, with none, its latest trip.", max_length=30
                    ),
                ),
                (
                    "carry",
                    models.BinaryField(default=b"", help_text="What the tally needs to take in further entries."),
                ),
                ("loose_chunks", models.IntegerField(default=0, help_text="Chunks written since the last compaction.")),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to="history.agent",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sessions",
                        to="accounts.project",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["project", "cost_usd", "id", "started_at", "last_at", "trip_count"],
                        name="session_by_cost",
                    ),
                    models.Index(
                        fields=["project", "waste_usd", "id", "started_at", "last_at", "trip_count"],
                        name="session_by_waste",
                    ),
                    models.Index(fields=["project", "started_at"], name="session_by_start"),
                    models.Index(fields=["agent", "started_at"], name="session_by_agent"),
                    models.Index(fields=["project", "last_at"], name="session_by_activity"),
                    models.Index(
                        condition=models.Q(("parent", ""), _negated=True),
                        fields=["project", "parent"],
                        name="session_by_parent",
                    ),
                    models.Index(condition=models.Q(("loose_chunks__gt", 1)), fields=["id"], name="session_to_compact"),
                    models.Index(
                        condition=models.Q(("trip_count__gt", 0)),
                        fields=["project", "started_at"],
                        name="session_with_trips",
                    ),
                ],
                "constraints": [models.UniqueConstraint(fields=("external_id", "agent"), name="one_session_per_id")],
            },
        ),
        migrations.CreateModel(
            name="Rollup",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("width", models.IntegerField(help_text="In seconds.")),
                ("start", models.BigIntegerField(help_text="Unix time.")),
                ("sessions", models.BigIntegerField(default=0)),
                ("stopped_sessions", models.BigIntegerField(default=0)),
                ("shadow_stopped_sessions", models.BigIntegerField(default=0)),
                ("steps", models.BigIntegerField(default=0)),
                ("input_tokens", models.BigIntegerField(default=0)),
                ("output_tokens", models.BigIntegerField(default=0)),
                ("cost_usd", models.FloatField(default=0)),
                ("waste_usd", models.FloatField(default=0)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rollups",
                        to="history.agent",
                    ),
                ),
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
                "indexes": [models.Index(fields=["project", "width", "start"], name="rollup_by_time")],
                "constraints": [models.UniqueConstraint(fields=("agent", "width", "start"), name="one_rollup")],
            },
        ),
        migrations.CreateModel(
            name="EngineState",
            fields=[
                (
                    "session",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="engine_state",
                        serialize=False,
                        to="history.session",
                    ),
                ),
                ("state", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first", models.BigIntegerField(help_text="The position of its first entry in the journal.")),
                ("count", models.IntegerField()),
                ("format", models.SmallIntegerField()),
                ("indexed", models.BooleanField(default=False, help_text="Its words are in the search index.")),
                (
                    "keywords",
                    models.TextField(
                        blank=True, help_text="The session's id and labels, where they came with this chunk."
                    ),
                ),
                ("data", models.BinaryField()),
                (
                    "session",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="chunks",
                        to="history.session",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["session", "first"], name="chunk_by_position"),
                    models.Index(condition=models.Q(("indexed", False)), fields=["id"], name="chunk_to_index"),
                ],
            },
        ),
        migrations.CreateModel(
            name="Trip",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("time", models.DateTimeField()),
                (
                    "received_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="Later than `time` if its batch was held up."
                    ),
                ),
                ("position", models.BigIntegerField(help_text="Of its entry in the session's journal.")),
                ("reason", models.CharField(max_length=30)),
                ("action", models.CharField(max_length=5)),
                ("shadow", models.BooleanField(default=False)),
                ("detail", models.TextField()),
                ("field", models.CharField(max_length=200)),
                ("limit", models.FloatField(default=0)),
                ("value", models.FloatField(default=0)),
                (
                    "subject",
                    models.CharField(blank=True, help_text="The tool, model or agent concerned.", max_length=200),
                ),
                ("step", models.BigIntegerField(default=0)),
                ("steps", models.JSONField(default=list)),
                ("config_version", models.BigIntegerField(default=0)),
                ("cost_usd", models.FloatField(default=0, help_text="What the session had spent by then.")),
                ("refusals", models.BigIntegerField(default=0, help_text="Attempts refused after it, while it held.")),
                (
                    "pause",
                    models.BigIntegerField(
                        help_text="For a pause of the agent, the config version that began it.", null=True
                    ),
                ),
                ("mark", models.CharField(blank=True, choices=[("right", "Right"), ("wrong", "Wrong")], max_length=5)),
                ("marked_at", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trips",
                        to="history.agent",
                    ),
                ),
                (
                    "marked_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="trips",
                        to="accounts.project",
                    ),
                ),
                (
                    "session",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="trips", to="history.session"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["project", "time", "action", "shadow", "reason", "agent"], name="trip_by_time"
                    ),
                    models.Index(
                        fields=["agent", "time", "reason", "subject", "action", "shadow"], name="trip_by_agent"
                    ),
                    models.Index(fields=["project", "received_at"], name="trip_by_arrival"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("pause__isnull", False)), fields=("agent", "pause"), name="one_per_pause"
                    )
                ],
            },
        ),
        migrations.RunPython(
            code=dashboard.history.search_table.create,
            reverse_code=dashboard.history.search_table.drop,
        ),
    ]
