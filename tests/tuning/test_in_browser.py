"""The agent, settings and API pages in Chromium: accessible, within the screen, and safe from what agents send."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import assert_accessible, assert_fits, browse, sign_in
from tests.support.server import Server

HOSTILE = """<img src=x onerror=alert(1)>"'{{ 7 }}=SUM(A1)""" + "W" * 10_000
SEED = f"""
from dashboard.control import config, instances
from dashboard.pages.marks import mark_trip
from runguard.engine.steps import Step
from runguard.transport import wire
from tests.support.stored import healthy, looping, store_run

text, project = {HOSTILE!r}, Project.objects.get()
name = text[:200]
for _ in range(20):
    store_run(project, [*healthy(2), Step(type="model", model=name, input_tokens=9, output_tokens=9)], agent=name)
session = store_run(project, looping(9, tool=name), agent=name, session_id=name, mode="shadow")
mark_trip(session.trips.get(action="stop"), "wrong", User.objects.get())
values = dict(daily_budget_usd=1, grounding_tools=[text], tools={{text: dict(exempt=True)}})
config.save(project, session.agent, values, author=name, note=text)
config.save(project, session.agent, values | dict(max_turns=90), author=name)
config.pause(session.agent, name, text)
code = dict(tools={{"x" + text: dict(polling=True)}})
said = wire.Instance(agent=name, writer="w", host=name, sdk=name, ignored=[name], code=code, applied=1)
instances.LEASE *= 100
instances.record([(session.agent, said, True)])
store_run(project, healthy(), agent="plain")
"""
AGENT, PLAIN, SETTINGS = "/p/default/agents/1", "/p/default/agents/2", "/p/default/settings"
PAGES = [
    "/p/default/agents",
    f'{AGENT}?trip=2&field=grounding_tools&edit={{"max_tool_calls":1,"grounding_tools":[]}}',
    *(f"{AGENT}/{tab}" for tab in ("suggestions", "versions", "instances", "delete")),
    "/p/default/defaults",
    SETTINGS,
    *(f"{SETTINGS}/{tab}" for tab in ("prices", "audit", "delete")),
    "/projects/new",
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        server.shell(SEED)
        yield server


@pytest.fixture
def page(server):
    with browse(server.url) as page:
        sign_in(page, server.password)
        yield page


def inspect(page):
    expect(page.locator(".htmx-request")).to_have_count(0)
    for folded in page.locator(".cases > summary").all():
        folded.click()
    expect(page.locator("img[src=x]")).to_have_count(0)
    assert_fits(page)
    assert_accessible(page)


def test_every_page(page):
    for address in PAGES:
        assert page.goto(address).ok
        inspect(page)


def test_the_pages_that_show_a_secret_and_the_invitation(page):
    for tab, button in (("keys", "Make a key"), ("tokens", "Make a token"), ("members", "Make a link")):
        page.goto(f"{SETTINGS}/{tab}")
        page.locator("[name=name]").fill(HOSTILE[:100])
        page.get_by_role("button", name=button).click()
        secret = page.locator("#secret pre").inner_text()
        inspect(page)
    page.context.clear_cookies()
    page.goto(secret)
    expect(page.get_by_role("button", name="Create account and join")).to_be_visible()
    inspect(page)


def test_the_api_docs_work_under_the_content_security_policy(page, server):
    page.goto("/api/docs")
    page.get_by_role("button", name="Authorize").click()
    page.get_by_role("textbox").fill(server.token)
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Close").last.click()
    page.locator('[data-path="/api/agents"]').click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text('"plain"')
    inspect(page)


def test_the_form_follows_each_edit_and_saves_nothing_by_itself(page, server):
    page.goto(f"{PLAIN}?field=stall_limit")
    limit, review = page.locator("[name=stall_limit]"), page.locator("#review")
    page.get_by_label("Preset", exact=True).select_option("strict")
    expect(page.locator("#source-stall_limit")).to_have_text("Preset")
    expect(limit).to_have_attribute("placeholder", "4")

    limit.fill("many")
    expect(limit).to_have_attribute("aria-invalid", "true")
    limit.fill("9")
    limit.press("Enter")
    page.get_by_role("radio", name="Shadow").check()
    expect(review).to_contain_text("3 unsaved changes")

    for name in ("stall_limit", "mode", "preset"):
        page.locator(f"#source-{name}").get_by_role("button").click()
    expect(review).to_contain_text("No unsaved changes")
    expect(page.get_by_role("radio", name="Enforce")).to_be_checked()
    assert server.api("GET", "/api/agents/plain/config")["version"] == 0
