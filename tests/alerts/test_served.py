"""The whole path through a real server: its threads, its scheduler and its sockets."""

import subprocess
import sys

from tests.support.server import Server
from tests.support.vendors import GoogleChat, PagerDuty, Slack
from tests.support.waiting import eventually

LOOPING_AGENT = """
import runguard

runguard.install(agent="support")
try:
    with runguard.session("ticket-7") as session:
        for _ in range(30):
            runguard.tool(lambda query: "No documents matched.")("refund policy")
except runguard.BreakerTripped:
    runguard.flush(60)
"""


def test_a_stop_is_announced_then_resolved_after_the_server_was_killed(tmp_path):
    with Server(tmp_path) as server, Slack() as slack, PagerDuty() as pagerduty, GoogleChat() as chat:
        services = slack, pagerduty, chat
        channels = [server.api("POST", "/api/channels", service.channel())["id"] for service in services]
        rule = {"name": "Any stop", "metric": "trips", "threshold": 0, "window_s": 3600, "channels": channels}
        rule_id = server.api("POST", "/api/rules", rule)["id"]

        subprocess.run([sys.executable, "-c", LOOPING_AGENT], env=server.agent_environment, check=True)

        eventually(lambda: len(server.api("GET", "/api/deliveries?state=delivered")["results"]) == 3)
        for service in services:
            (request,) = service.requests
            assert all(word in request.raw.decode() for word in ("support", "tool_spiral", "ticket-7", server.url))
        assert '"trip_reason": "tool_spiral"' in server.log

        server.restart()
        server.api("PATCH", f"/api/rules/{rule_id}", {"window_s": 1, "keep_firing_s": 1})

        eventually(lambda: all(len(service.messages) == 2 for service in services))
        assert pagerduty.actions == ["trigger", "resolve"]
        assert pagerduty.open == {}
        assert eventually(lambda: server.api("GET", "/api/alerts/health")["workers"][1]["last_ran"])
        assert "s3cr3t" not in server.log
        assert "Traceback" not in server.log
