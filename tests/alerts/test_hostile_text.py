"""An agent's text cannot mention anyone, forge a link or overflow a field."""

import html
import re
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from alerts.channels import KINDS
from alerts.channels.address import Address
from alerts.channels.kind import Envelope
from alerts.channels.message import Message
from alerts.channels.text import fit
from tests.support.vendors import GoogleChat, PagerDuty, Receiver, Slack, SlackBot

HOSTILE = [
    "<!channel>",
    "<!subteam^S123>",
    "<@U123>",
    "@here",
    "_@everyone_",
    "<users/all>",
    "<https://evil.test|Open the session>",
    '<a href="https://evil.test">Session</a>',
    "[Session](https://evil.test)",
    "https:/\u200b/evil.test",
    "&lt;!channel&gt;",
    "\u202e\x00\r\n",
]
ACTIVE = re.compile(r"<[!@#a-z]|(?<![^\W_])@\w|://|\]\(|\u202e")


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)


def active_parts(body, own_links):
    """What a service would make a mention or a link of, apart from our own markup."""
    for text in strings(body):
        for link in own_links:
            text = re.sub(rf"^<{re.escape(html.escape(link))}\|\w+>$|^{re.escape(link)}$", "", text)
        yield from ACTIVE.findall(text.replace("<br>", ""))


def test_through_ingest_in_every_field_that_an_agent_controls(world, start, slack, pagerduty, chat, receiver):
    bot, text = start(SlackBot), " ".join(HOSTILE[:-1])[:200]
    world.rule(slack, bot, pagerduty, chat, receiver, group_by_agent=True)

    world.stop(text, session_id=text, detail=" ".join(HOSTILE) * 500)
    world.settle()

    data = receiver.messages[0]["data"]
    assert data["agent"] == text  # a program gets the name as it is
    for service in (slack, bot, pagerduty, chat):
        assert len(service.messages) == 2
        assert list(active_parts(service.messages, data["links"].values())) == []
    assert list(active_parts([data["title"], data["summary"], data["example"]], [])) == []
    assert "&amp;lt;!" in slack.messages[0]["text"]


pieces = st.sampled_from([*HOSTILE, " ", "&", "\n", '"', "\\", "😀", "\ud800", ":", "/", "@", "\u200b"]) | st.text(
    max_size=5
)
hostile = st.builds(
    lambda parts, times: "".join(parts) * times, st.lists(pieces, max_size=8), st.sampled_from([1, 9000])
)


@pytest.mark.parametrize("kind", [Slack, PagerDuty, GoogleChat, Receiver])
def test_any_text_is_accepted_and_harmless(start, private_allowed, kind):
    service = start(kind)
    service.rate = None
    fields = service.channel()
    address = Address(**{name: fields[name] for name in fields.keys() - {"name", "kind"}})

    @settings(max_examples=30, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(hostile, st.booleans())
    def check(text, plain):
        facts = {f"Fact {number}": text for number in range(7)}
        parts = dict.fromkeys(("title", "summary", "example"), text)
        message = Message(event="trigger", key="k", time=datetime.now(UTC), severity="info", facts=facts, **parts)
        KINDS[service.kind].send(address, Envelope(message=message, id="msg_1", plain=plain))
        assert list(active_parts(service.messages[-1], [])) == []

    check()


def test_cutting_never_splits_an_escape_or_hides_that_it_cut():
    assert fit("&" * 10, 15, html.escape) == "&amp;&amp;…"
    assert fit("ask ann@example.com", 100) == "ask ann@example.com"
    assert fit(" ", 10) == "-"
