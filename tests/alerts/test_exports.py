import json
import logging
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.auth.credentials import AnonymousCredentials
from google.cloud import monitoring_v3
from google.cloud.monitoring_v3.services.metric_service.transports import MetricServiceGrpcTransport
from prometheus_client.parser import text_string_to_metric_families

from alerts import tasks
from alerts.exports import cloud_monitoring
from dashboard.history.deletion import delete_sessions
from dashboard.ingest.store import store
from tests.support.stops import tripped
from tests.support.vendors import Reply, StandIn


def test_each_trip_is_one_json_line(world, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("alerts.trips"), "handlers", [caplog.handler])
    world.ingest([tripped(session_id="ticket-7", detail='two\nlines "quoted"'), tripped(action="steer")])

    stop, steer = (json.loads(message) for message in caplog.messages if "\n" not in message)
    assert stop["logging.googleapis.com/labels"] == {"trip_reason": "tool_spiral", "agent_id": "support"}
    assert (stop["severity"], stop["session_id"], steer["action"]) == ("WARNING", "ticket-7", "steer")


def test_prometheus_gets_this_projects_figures_and_counters_that_never_fall(world, slack, other_project):
    world.rule(slack)
    world.stop('odd "name"\n', count=2, usd=1.5)
    world.stop('odd "name"\n', usd=0)
    store(other_project, [tripped("theirs")])

    def scrape():
        text = world.api.get("/api/metrics", headers={"Accept": "application/openmetrics-text;version=1.0.0"}).text
        assert "theirs" not in text
        return {sample.name: sample for family in text_string_to_metric_families(text) for sample in family.samples}

    samples = scrape()
    labels = {"project": "acme", "agent": 'odd "name"\n', "reason": "tool_spiral", "action": "stop", "shadow": "false"}
    assert samples["runguard_trips_total"].labels == labels
    expected = {"trips_total": 3, "spend_today_usd": 3, "incidents": 1, "channel_up": 1, "channel_waiting_messages": 0}
    assert {name: samples[f"runguard_{name}"].value for name in expected} == expected
    delete_sessions(world.project.sessions.all())
    assert scrape()["runguard_trips_total"].value == 3


def test_the_heartbeat_stops_when_the_workers_do(world, start, settings, monkeypatch):
    class Switch(StandIn):
        def take(self, request):
            return Reply(200)

    switch = start(Switch)
    settings.ALLOW_PRIVATE_DESTINATIONS = False
    monkeypatch.setenv("RUNGUARD_HEARTBEAT_URL", switch.url)
    world.wait(5)
    tasks.send_heartbeat()
    world.clock.shift(90)
    tasks.send_heartbeat()
    assert len(switch.accepted) == 1


class Monitoring:
    """Cloud Monitoring's `CreateTimeSeries`, with its limits."""

    def __init__(self):
        self.points, self.latest, self.down = [], {}, False

    def create(self, request, context):
        if self.down:
            context.abort(grpc.StatusCode.UNAVAILABLE, "down")
        if request.name != "projects/acme-prod" or len(request.time_series) > 200:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "bad request")
        for series in request.time_series:
            (point,) = series.points
            labels, at = tuple(sorted(series.metric.labels.items())), point.interval.end_time.timestamp()
            if at < self.latest.get(labels, 0) + 5:
                context.abort(grpc.StatusCode.INVALID_ARGUMENT, "too soon")
            self.latest[labels] = at
            self.points.append((series.metric.type, dict(labels), point.value.int64_value))
        return b""


@pytest.fixture
def monitoring(monkeypatch):
    """Ask for it before the clock: gRPC cannot start while time stands still."""
    service, server = Monitoring(), grpc.server(ThreadPoolExecutor(1))
    create = grpc.unary_unary_rpc_method_handler(service.create, monitoring_v3.CreateTimeSeriesRequest.deserialize)
    handler = grpc.method_handlers_generic_handler("google.monitoring.v3.MetricService", {"CreateTimeSeries": create})
    server.add_generic_rpc_handlers([handler])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    # With a channel of its own the client is anonymous, and looks for no credentials.
    with grpc.insecure_channel(f"127.0.0.1:{port}") as channel:
        transport = MetricServiceGrpcTransport(channel=channel, credentials=AnonymousCredentials())
        client = monitoring_v3.MetricServiceClient(transport=transport)
        monkeypatch.setattr(cloud_monitoring, "client", lambda: client)
        monkeypatch.setenv("RUNGUARD_GCP_PROJECT", "acme-prod")
        yield service
    server.stop(0).wait()


def test_cloud_monitoring_gets_each_stop_once_even_across_an_outage(monitoring, world):
    world.ingest([tripped(), tripped(), tripped(action="steer"), tripped(shadow=True)])
    world.clock.shift(30)
    tasks.export_to_cloud_monitoring()
    tasks.export_to_cloud_monitoring()  # a second worker
    labels = {"agent_id": "support", "trip_reason": "tool_spiral"}
    assert monitoring.points == [("custom.googleapis.com/runguard/agent_breaker", labels, 2)]

    world.ingest([tripped(f"agent-{number}") for number in range(250)])
    for monitoring.down in (True, False, False):
        world.clock.shift(60)
        tasks.export_to_cloud_monitoring()
    assert len(monitoring.points) == 251
