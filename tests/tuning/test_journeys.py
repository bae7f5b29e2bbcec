"""What people come to do, from end to end: Chromium, a real server, and agents in other processes."""

import re
import subprocess
import sys

from playwright.sync_api import expect

from tests.support.browser import browse, sign_in, wait_until_live
from tests.support.server import Server
from tests.support.vendors import Slack
from tests.support.waiting import eventually
from tests.tuning.live_agent import live_agent

A_WEEK_IN_SHADOW = """
from dashboard.control.config import save
from tests.support.stored import healthy, looping, store_run

project = Project.objects.get()
save(project, None, {"mode": "shadow"}, author="admin")
for day in range(1, 7):
    store_run(project, healthy(), days_ago=day)
    store_run(project, looping(9, tool="job_status"), session_id=f"export-{day}", days_ago=day)
store_run(project, looping(20), session_id="runaway", days_ago=3)
"""


def save(page):
    page.get_by_role("button", name="Save and push").click()
    expect(page.get_by_text("is saved and pushed")).to_be_visible()


def test_from_an_alert_to_an_applied_edit(tmp_path):
    with Server(tmp_path) as server, Slack() as slack, live_agent(server) as one, live_agent(server) as two:
        channel = server.api("POST", "/api/channels", slack.channel())["id"]
        rule = {"name": "Any stop", "metric": "trips", "threshold": 0, "window_s": 3600, "channels": [channel]}
        server.api("POST", "/api/rules", rule)
        assert two("ticket-6", "search", 2) == "finished"
        assert one("ticket-7", "search", 8) == "tool_spiral"
        message = eventually(lambda: slack.requests)[0].raw.decode()

        with browse(server.url) as page:
            page.goto(re.search(rf"{server.url}/p/default/sessions/\d+", message)[0])
            sign_in(page, server.password)
            cause = page.get_by_label("Why it tripped")
            expect(cause).to_contain_text("Tool spiral")
            expect(cause).to_contain_text("spiral_min_repeats")

            cause.get_by_role("link", name="Edit this threshold").click()
            expect(page.locator("[name=spiral_min_repeats]")).to_be_focused()
            page.keyboard.type("3")
            review = page.get_by_role("complementary", name="Review")
            expect(review).to_contain_text("Still trips")
            page.keyboard.type("0")
            expect(review).to_contain_text("Would pass")

            page.get_by_role("button", name="Add a tool").click()
            page.keyboard.type("search")
            page.get_by_role("checkbox", name="Exempt").check()
            expect(review).to_contain_text("2 unsaved changes")
            expect(review).to_contain_text("no later steps to judge")
            review.get_by_text("would no longer stop").click()
            expect(review.get_by_role("link", name="ticket-7")).to_be_visible()
            assert server.api("GET", "/api/agents/support/config")["overrides"] == {}

            page.get_by_label("Note for this version").fill("It retries on purpose")
            save(page)
            expect(page.locator("#rollout")).to_contain_text("Applied on 2 of 2")
            assert one("ticket-8", "search", 8) == "finished"

            wait_until_live(page)
            with live_agent(server):
                expect(page.locator("#rollout")).to_contain_text("Applied on 3 of 3")
        overrides = server.api("GET", "/api/agents/support/config")["overrides"]
        assert overrides == {"spiral_min_repeats": 30, "tools": {"search": {"exempt": True}}}


def test_from_a_week_in_shadow_to_enforcing(tmp_path):
    with Server(tmp_path) as server:
        server.shell(A_WEEK_IN_SHADOW)
        with live_agent(server) as run, browse(server.url) as page:
            assert run("export-0", "job_status", 9) == "finished"
            sign_in(page, server.password)
            for session, mark in (("runaway", "right"), ("export-4", "wrong"), ("export-0", "wrong")):
                page.goto("/p/default/trips?action=stop&shadow=true&range=7d")
                page.get_by_role("row").filter(has_text=session).locator("a[href*='/trips/']").first.click()
                page.get_by_role("button", name=f"Mark {mark}").click()
                expect(page.get_by_text(f"Marked {mark} by admin")).to_be_visible()

            suggestion = page.get_by_role("listitem").filter(has_text="Treat job_status as polling")
            expect(suggestion).to_contain_text("0 would newly stop, 7 would no longer")
            expect(suggestion).to_contain_text("2 marked wrong would pass")
            suggestion.get_by_role("link", name="Review").click()
            expect(page.locator("#backtest")).to_contain_text("1 marked right would still trip")
            assert server.api("GET", "/api/agents/support/config")["overrides"] == {}
            save(page)

            page.get_by_role("radio", name="Enforce").check()
            expect(page.locator("#backtest")).to_contain_text("1 seen in shadow would really stop")
            save(page)
            expect(page.locator("#head")).to_contain_text("Enforcing")
            expect(page.locator("#rollout")).to_contain_text("Applied on 1 of 1")

            assert run("export-next", "job_status", 9) == "finished"
            assert run("runaway-next", "search", 20) == "tool_spiral"


def test_from_the_first_start_to_the_first_session(tmp_path):
    unset = dict.fromkeys(("RUNGUARD_INIT_ADMIN_PASSWORD", "RUNGUARD_INIT_API_KEY", "RUNGUARD_INIT_ADMIN_TOKEN"), "")
    with Server(tmp_path, **unset) as server, browse(server.url) as page:
        sign_in(page, eventually(lambda: re.search(r"Password: +(\S+)", server.log))[1])
        page.get_by_role("link", name="Make a key").click()
        page.get_by_label("Name").fill("Laptop")
        page.get_by_role("button", name="Make a key").click()
        expect(page.get_by_text("Waiting for the first step")).to_be_visible()
        wait_until_live(page)

        environment = {name: value for name, value in server.environment.items() if not name.startswith("RUNGUARD_")}
        program = [sys.executable, "-c", page.locator("#program pre").inner_text()]
        assert "search" in subprocess.check_output(program, env=environment, text=True)

        page.get_by_role("link", name="Open its session").click()
        expect(page.get_by_label("Why it tripped")).to_contain_text("Stopped")
