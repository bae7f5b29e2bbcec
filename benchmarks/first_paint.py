"""In Chromium: from the navigation's start to the first contentful paint, and to the first chart drawn."""

import statistics
import tempfile
from collections.abc import Iterator

from playwright.sync_api import Page

from benchmarks.figures import Figure, Options
from benchmarks.harness import large
from tests.support.browser import browse, sign_in

SIZES = "Small", "Ten times larger"
EVENTS = "first paint", "first chart"
UNTIMED_VISITS = 2
"""Chromium keeps a script's compiled code once it has run twice. A private window never does, like a first visit."""
FIRST_PAINT = "() => performance.getEntriesByName('first-contentful-paint')[0]?.startTime"
CHART_DRAWN = "() => document.querySelector('.js-plotly-plot .main-svg') && performance.now()"


def measure(options: Options) -> Iterator[Figure]:
    rounds = options.size(5, 1)
    for size, steps, length in zip(SIZES, large.sizes(options), large.LONG_SESSIONS, strict=True):
        with large.in_sqlite(options, steps) as server, tempfile.TemporaryDirectory() as folder:
            pages = {"Overview, 30 days": "?range=30d", "A session": f"sessions/{large.long_session(server, length)}"}
            for window, profile in ("a usual window", folder), ("a private window", None):
                with browse(server.url, zone=large.ZONE, profile=profile) as page:
                    sign_in(page, server.password)
                    for title, address in pages.items():
                        visits = [_visit(page, large.HOME + address) for _ in range(UNTIMED_VISITS + rounds)]
                        for event, times in zip(EVENTS, zip(*visits[UNTIMED_VISITS:], strict=True), strict=True):
                            yield Figure(f"{title}, in {window}: {event}", statistics.median(times), "ms", on=size)


def _visit(page: Page, address: str) -> tuple[float, float]:
    page.goto("about:blank")
    page.goto(address, wait_until="commit")
    chart = page.wait_for_function(CHART_DRAWN).json_value()
    return page.wait_for_function(FIRST_PAINT).json_value(), chart
