"""A project on an injected clock: driven through ingest and the API, with the scheduler's tasks run by hand."""

from django.test import TestCase

from alerts import tasks
from dashboard.ingest.store import store
from tests.support.stops import tripped


class World:
    def __init__(self, clock, project, api):
        self.clock, self.project, self.api = clock, project, api
        project.alert_rules.all().delete()

    def call(self, method, path, body=None, status=None):
        with TestCase.captureOnCommitCallbacks(execute=True):
            response = getattr(self.api, method)(f"/api/{path}", body, content_type="application/json")
        assert response.status_code in ([status] if status else [200, 201, 204]), response.content
        return response.json() if response.content else None

    def channel(self, service, **fields):
        return self.call("post", "channels", service.channel(**fields))["id"]

    def rule(self, *services, **fields):
        """Any stop in a minute, unless told otherwise."""
        channels = [self.channel(service) for service in services]
        body = {"name": "Runaways", "metric": "trips", "threshold": 0, "window_s": 60, "channels": channels} | fields
        return self.call("post", "rules", body)["id"]

    def ingest(self, slices):
        with TestCase.captureOnCommitCallbacks(execute=True):
            store(self.project, slices)

    def stop(self, *arguments, count=1, **options):
        self.ingest([tripped(*arguments, **options) for _ in range(count)])

    def wait(self, seconds, step=5):
        """Let time pass, with the evaluator and the sender running at each step."""
        for done in range(0, seconds, step):
            self.clock.shift(min(step, seconds - done))
            tasks.evaluate_all()
            tasks.sweep_outbox()

    def settle(self):
        """Long enough for a one-minute rule to resolve, and say so."""
        self.wait(150, step=30)

    def listed(self, what):
        """Oldest first."""
        return self.call("get", what)["results"][::-1]

    @property
    def incident(self):
        (only,) = self.listed("incidents")
        return only

    @property
    def states(self):
        return [incident["state"] for incident in self.listed("incidents")]


def texts(slack):
    return [message["text"] for message in slack.messages]
