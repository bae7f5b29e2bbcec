"""One project's figures in Prometheus's text format. They come from the database, so any process can answer."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.db.models import Count
from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from alerts import health
from alerts.delivery import outbox
from alerts.models import Channel, TripCount
from dashboard.accounts.models import Project
from dashboard.history.figures import spent_today


def exposition(project: Project) -> bytes:
    return generate_latest(_ProjectCollector(project))


class _ProjectCollector(Collector):
    def __init__(self, project: Project) -> None:
        self.project = project

    def collect(self) -> Iterator[Metric]:
        project, family = self.project, self._family
        agents = list(project.agents.all())
        spend = spent_today(agents)
        channels = project.alert_channels.filter(removed_at=None)
        waiting = dict(
            outbox.waiting().filter(channel__in=channels).order_by().values_list("channel").annotate(Count("pk"))
        )
        trips = TripCount.objects.filter(project=project).values_list("agent", "reason", "action", "shadow", "count")
        incidents = project.incidents.filter(resolved_at=None, is_storm=False).values_list("state", "severity")

        yield family("trips_total", "Trips stored.", ["agent", "reason", "action", "shadow"], trips)
        yield family(
            "spend_today_usd", "Spend in this UTC day.", ["agent"], ((a.name, spend[a.pk].usd) for a in agents)
        )
        yield family("agent_paused", "1 while paused.", ["agent"], ((a.name, a.paused) for a in agents))
        heard = ((agent.name, agent.last_step_at.timestamp()) for agent in agents if agent.last_step_at)
        yield family("agent_last_step_timestamp_seconds", "When the agent's last step ran.", ["agent"], heard)
        yield family("incidents", "Open incidents.", ["state", "severity"], incidents.annotate(Count("pk")))
        well = ((c.pk, c.name, c.health == Channel.Health.OK) for c in channels)
        yield family("channel_up", "0 while slow, failing or dead.", ["channel_id", "channel"], well)
        queued = ((c.pk, c.name, waiting.get(c.pk, 0)) for c in channels)
        yield family("channel_waiting_messages", "Messages not yet delivered.", ["channel_id", "channel"], queued)
        running = ((job.name, not job.stalled) for job in health.jobs(project))
        yield family("alert_worker_up", "0 while stalled.", ["worker"], running)

    def _family(self, name: str, meaning: str, labels: list[str], rows: Iterable[Sequence[Any]]) -> Metric:
        kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
        family = kind(f"runguard_{name}", meaning, labels=["project", *labels])
        for *values, number in rows:
            texts = [str(value).lower() if isinstance(value, bool) else str(value) for value in values]
            family.add_metric([self.project.slug, *texts], float(number))
        return family
