"""Chromium for tests. A page that logs an error, breaks the CSP or calls another host fails its test."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import require

PATIENCE_MS = 60_000
OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


@contextmanager
def browse(url, *, width=1440, height=900, theme="light", zone="UTC", expected=(), profile=None):
    """A Playwright page whose relative addresses lead to the server at `url`.

    `expected` holds parts of the console errors that the test provokes, such as "404" or "WebSocket".
    With a folder as its `profile`, Chromium keeps compiled scripts, as a person's does.
    """
    executable, problems = require("chromium"), []

    def check_host(request):
        if urlsplit(request.url).netloc not in ("", urlsplit(url).netloc):
            problems.append(f"a request for another host: {request.url}")

    def check_message(message):  # Chromium reports CSP violations here too
        if message.type == "error" and not any(part in message.text for part in expected):
            problems.append(f"{message.text} ({message.location['url']})")

    expect.set_options(timeout=PATIENCE_MS)
    launch = {"executable_path": executable, "args": OFFLINE_FLAGS}
    view = {"base_url": url, "viewport": {"width": width, "height": height}, "color_scheme": theme, "timezone_id": zone}
    with sync_playwright() as playwright:
        chromium = playwright.chromium
        browser = (
            chromium.launch_persistent_context(profile, **launch, **view) if profile else chromium.launch(**launch)
        )
        with browser:
            page = browser.new_page() if profile else browser.new_page(**view)
            page.set_default_timeout(PATIENCE_MS)
            page.on("request", check_host)
            page.on("websocket", check_host)
            page.on("console", check_message)
            page.on("pageerror", lambda error: problems.append(f"uncaught: {error}"))
            yield page
        assert not problems, "\n".join(problems)


def sign_in(page, password, username="admin"):
    """Signs in on the form that is open, as after following a link, or else opens it first."""
    if "/sign-in" not in page.url:
        page.goto("/sign-in")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url(lambda address: "/sign-in" not in address)


def wait_until_live(page):
    expect(page.locator("#connection")).to_have_text("Live")


def assert_accessible(page):
    """axe-core finds nothing serious on the open page, in either theme."""
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        found = [
            f"{violation['id']}: {node['html'][:200]} {node['failureSummary']}"
            for violation in Axe().run(page).response["violations"]
            for node in violation["nodes"][:3]
            if violation["impact"] in ("serious", "critical")
        ]
        assert not found, f"{page.url} in the {theme} theme:\n" + "\n".join(found)


def assert_fits(page):
    """Nothing makes the open page scroll sideways, on a phone or a desktop."""
    before = page.viewport_size
    for width in (390, 1440):
        page.set_viewport_size({"width": width, "height": before["height"]})
        # Charts take a moment to follow the window.
        page.wait_for_function("() => document.documentElement.scrollWidth <= innerWidth", timeout=20_000)
    page.set_viewport_size(before)
