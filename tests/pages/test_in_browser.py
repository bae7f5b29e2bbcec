"""The pages in Chromium, on a real server."""

import re
import subprocess
import sys
import time
from contextlib import contextmanager
from uuid import uuid4

import msgspec
import pytest
from playwright.sync_api import expect

from runguard.engine.steps import Step
from runguard.transport.wire import Batch, Slice
from tests.pages.runs import healthy, journal_of, looping, model, tool
from tests.support.browser import assert_accessible, assert_fits, browse, sign_in, wait_until_live
from tests.support.programs import require
from tests.support.server import Server
from tests.support.waiting import eventually

MARKUP = '=1+1</script><img src=x onerror="document.title=1"><a href="//example.org">%{x}{{7}}</a>'
HOSTILE = MARKUP + "W" * 10_000


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    require("chromium")
    with Server(tmp_path_factory.mktemp("pages")) as running:
        yield running


@contextmanager
def opened(server, path, **options):
    with browse(server.url, **options) as page:
        page.goto(f"/p/default/{path}")
        sign_in(page, server.password)
        wait_until_live(page)
        yield page


def send(server, entries, agent, session_id="run", **details):
    piece = Slice(agent=agent, session_id=session_id, entries=entries, **details)
    body = msgspec.msgpack.encode(Batch(writer=uuid4().hex, sequence=0, slices=[piece]))
    assert server.request("POST", "/v1/batch", body=body).status == 200


def test_from_the_overview_to_the_cause_by_a_bar_and_the_keyboard(server):
    send(server, journal_of(looping()), "charted", closed=True)
    with opened(server, "?agent=charted", zone="Asia/Tokyo") as page:
        expect(page.locator("#feed time").first).to_have_attribute("title", re.compile("JST"))
        page.locator("#trips-chart .point path").first.click(force=True)
        page.wait_for_url("**/trips?*since=*")
        page.locator(".row-link").first.press("Enter")
        expect(page.locator(".sentence")).to_contain_text("search")
        page.locator(".step.evidence summary").last.press("Enter")
        expect(page.locator(".step[open]")).to_contain_text("the same as step")
        page.locator("#scores-chart .nsewdrag").hover(force=True)
        expect(page.locator("#scores-chart .hoverlayer")).to_contain_text("Similarity: 1")
        page.keyboard.press("/")
        page.keyboard.type("charted\n")
        page.wait_for_url("**/sessions?q=charted")
        page.get_by_label("Outcome").select_option("stopped")
        page.wait_for_url("**/sessions?q=charted&outcome=stopped*")
        page.get_by_label("Outcome").press("ArrowDown")
        page.get_by_role("button", name="Apply").press("Enter")
        page.wait_for_url("**outcome=steered*")
        page.get_by_label("Words to find").fill("refund")
        page.keyboard.press("Enter")
        page.wait_for_url("**/sessions?q=refund&outcome=steered*")


def test_a_running_session_is_followed_and_can_be_stopped(server):
    entries = journal_of([*healthy(), *looping()])
    send(server, entries[:6], "followed")
    with opened(server, "sessions?agent=followed") as page:
        page.locator(".row-link").click()
        page.locator("#step-2 summary").click()
        expect(page.locator("#step-2 pre").last).to_contain_text("left the depot")
        send(server, entries[6:], "followed")
        expect(page.locator(".verdict")).to_contain_text("Stopped")
        expect(page.locator("#step-2 pre").last).to_be_visible()
        expect(page.locator("#scores-chart .main-svg").first).to_be_visible()
        page.get_by_role("button", name="Stop session").click()
        page.get_by_role("dialog").get_by_role("button", name="Stop session").click()
        expect(page.locator("#verdict")).to_contain_text("admin stopped this session")


def test_markup_and_long_strings_stay_text_and_every_page_is_accessible(server):
    talk = [
        Step(type="user", text=HOSTILE),
        Step(type="model", model=HOSTILE, agent=HOSTILE, text=HOSTILE, input_tokens=10**9, cost_usd=10**6),
        Step(type="handoff", agent=HOSTILE, to="W" * 10_000, text=HOSTILE, depth=1, via="call"),
    ]
    calls = [step for _ in range(8) for step in (model(), tool(HOSTILE, HOSTILE, HOSTILE))]
    entries = journal_of([*talk, *calls], capture_chars=20_000)
    for name in (HOSTILE, "W" * 10_000):
        send(server, entries, name, name, labels={HOSTILE: HOSTILE, "W" * 10_000: "W" * 10_000}, parent=HOSTILE)

    def check(page):
        assert MARKUP[:40] in page.locator("main").inner_text()
        expect(page.locator("main img, main a[href*='example.org']:not([href^='/p/'])")).to_have_count(0)
        assert_fits(page)
        assert_accessible(page)

    with opened(server, "") as page:
        page.locator("#spend-chart .point path").first.hover(force=True)
        expect(page.locator("#spend-chart .hoverlayer")).to_contain_text(re.compile("=1\\+1</script><img|WWWW"))
        eventually(lambda: "<mark>onerror" in page.request.get("/p/default/sessions?q=onerror").text())
        for path in ("", "trips", "trips/groups", "sessions?q=onerror"):
            page.goto(f"/p/default/{path}")
            check(page)
        page.locator(".row-link", has_text="=1+1").click(position={"x": 4, "y": 4})
        page.locator(".step.evidence summary").last.click()
        expect(page.locator(".step[open] pre").first).to_contain_text(MARKUP[:10])
        check(page)


def test_the_pages_without_data_are_accessible_and_the_theme_is_remembered(server):
    with browse(server.url, expected=["404"]) as page:
        page.goto("/sign-in")
        assert_accessible(page)
        sign_in(page, server.password)
        for path in ("/password", "/nowhere"):
            page.goto(path)
            assert_accessible(page)
            assert_fits(page)
        page.goto("/")
        page.get_by_label("Account").click()
        page.get_by_role("button", name="Dark theme").click()
        page.reload()
        expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_first_snippet_works_as_pasted_and_a_lost_connection_mends(tmp_path):
    require("chromium")
    with Server(tmp_path) as server, opened(server, "", expected=["WebSocket", "ERR_"]) as page:
        assert_accessible(page)
        assert_fits(page)
        program = page.locator(".snippet pre").last.inner_text().replace("YOUR_AGENT_KEY", server.key)
        printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
        assert "search" in printed
        expect(page.locator("#first-step")).to_contain_text("The first step has arrived from my-agent")
        expect(page.locator("#feed")).to_contain_text("Stopped")

        server.kill()
        expect(page.get_by_text("The live connection is lost")).to_be_visible()
        server.start()
        send(server, journal_of(looping("meanwhile"), start=time.time(), every=0), "my-agent")
        expect(page.locator("#feed")).to_contain_text("meanwhile")
        expect(page.get_by_text("The live connection is lost")).to_be_hidden()
