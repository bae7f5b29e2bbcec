import socket
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest
import time_machine

from alerts.channels import guard
from tests.alerts.world import World
from tests.support import vendors


@pytest.fixture(autouse=True)
def dns(monkeypatch):
    """Addresses by name. No other name resolves, and nothing but loopback can be connected to."""
    names = {"localhost": ["127.0.0.1"]}
    connect = socket.socket.connect

    def resolve(host):
        return names.get(host) or [socket.getaddrinfo(host, None, flags=socket.AI_NUMERICHOST)[0][4][0]]

    def connect_locally(sock, address):
        if sock.family != socket.AF_UNIX and not address[0].startswith(("127.", "::1")):
            pytest.fail(f"a connection to {address}")
        return connect(sock, address)

    monkeypatch.setattr(guard, "resolve", resolve)
    monkeypatch.setattr(socket.socket, "connect", connect_locally)
    return names


@pytest.fixture
def private_allowed(settings):
    settings.ALLOW_PRIVATE_DESTINATIONS = True


@pytest.fixture
def clock():
    with time_machine.travel(datetime(2030, 3, 14, 12, tzinfo=UTC), tick=False) as traveller:
        yield traveller


@pytest.fixture
def world(clock, project, api, private_allowed):
    return World(clock, project, api)


@pytest.fixture
def start():
    """Starts a stand-in, for the rest of the test, in which it must reject nothing."""
    started = []
    with ExitStack() as stack:

        def starter(kind, **options):
            started.append(stack.enter_context(kind(**options)))
            return started[-1]

        yield starter
    assert [why for service in started for why in service.rejected] == []


@pytest.fixture
def slack(start):
    return start(vendors.Slack)


@pytest.fixture
def pagerduty(start):
    return start(vendors.PagerDuty)


@pytest.fixture
def chat(start):
    return start(vendors.GoogleChat)


@pytest.fixture
def receiver(start):
    return start(vendors.Receiver)
