"""The main job, over real sockets: a looping agent is stopped, shown, announced and retuned live."""

import json
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect

from tests.support.browser import browse, sign_in, wait_until_live
from tests.support.server import Server
from tests.support.vendors import GoogleChat, PagerDuty, Slack
from tests.support.waiting import eventually

AGENT = """
import sys
import runguard

runguard.install(agent="support")
calls = []

@runguard.tool
def search(query):
    calls.append(query)
    return "No documents matched."

for line in sys.stdin:
    calls.clear()
    try:
        with runguard.session(line.strip()) as session:
            session.user("Can I return a kettle?")
            for _ in range(100):
                session.steering()
                session.model("gpt-4o", input_tokens=900, output_tokens=40)
                search("kettle return policy")
        print("finished", len(calls), flush=True)
    except runguard.BreakerTripped as trip:
        print(trip.reason, len(calls), flush=True)
"""


@contextmanager
def agent_process(server):
    """Gives a function that runs one session in the same process each time, and says how it ended."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", AGENT], env=server.agent_environment, **pipes) as process:

        def run(session_id):
            print(session_id, file=process.stdin, flush=True)
            return process.stdout.readline().strip()

        yield run
    assert process.returncode == 0


def test_a_looping_agent_is_stopped_shown_announced_and_retuned(tmp_path):
    with (
        Slack() as slack,
        PagerDuty() as pagerduty,
        GoogleChat() as chat,
        Server(tmp_path) as server,
        agent_process(server) as run,
    ):
        services = {"Slack": slack, "PagerDuty": pagerduty, "Google Chat": chat}
        channels = [
            server.api("POST", "/api/channels", each.channel(name=name))["id"] for name, each in services.items()
        ]
        rule = {"name": "Any stop", "metric": "trips", "threshold": 0, "window_s": 3600, "channels": channels}
        server.api("POST", "/api/rules", rule)
        eventually(lambda: server.api("GET", "/api/agents")["results"])

        with browse(server.url) as page:
            sign_in(page, server.password)
            page.goto("/p/default/agents")
            page.get_by_role("link", name="support").click()
            expect(page.locator("#rollout")).to_contain_text("Applied on 1 of 1")
            editor = page.url
            page.goto("/p/default/")
            wait_until_live(page)

            assert run("ticket-1") == "tool_spiral 6"
            expect(page.locator("#feed")).to_contain_text("Stopped")
            expect(page.locator("#feed")).to_contain_text("Tool spiral")

            for service in services.values():
                (message,) = eventually(lambda service=service: service.messages)
                assert "support" in json.dumps(message)
                assert not service.rejected

            page.goto(f"{editor}?field=spiral_min_repeats")
            page.fill("[name=spiral_min_repeats]", "9")
            page.get_by_role("button", name="Save and push").click()
            eventually(lambda: applied_versions(server) == [1])
            assert run("ticket-2") == "tool_spiral 11"

        server.kill()
        assert run("ticket-3") == "tool_spiral 11"

        server.start()
        stops = "/api/trips?agent=support&action=stop"
        eventually(lambda: len(server.api("GET", stops)["results"]) == 3)


def applied_versions(server):
    return [instance["applied"] for instance in server.api("GET", "/api/agents/support/instances")["results"]]
