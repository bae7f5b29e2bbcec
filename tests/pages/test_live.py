import json
from unittest.mock import AsyncMock

import pytest
from asgiref.sync import sync_to_async
from asgiref.testing import ApplicationCommunicator
from django.db import connections

from dashboard.control.hub import hub
from dashboard.pages import live

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
async def closed_connections():
    yield
    await sync_to_async(connections.close_all)()


async def connect(client):
    session = await sync_to_async(lambda: client.session)()
    scope = {"type": "websocket", "session": session, "url_route": {"kwargs": {"project": "acme"}}}
    socket = ApplicationCommunicator(live.PageSocket.as_asgi(), scope)
    await socket.send_input({"type": "websocket.connect"})
    assert (await socket.receive_output(60))["type"] == "websocket.accept"
    return socket


async def heard(socket):
    """The next news but a heartbeat, or the code that the socket was closed with."""
    while True:
        message = await socket.receive_output(60)
        news = json.loads(message["text"]) if "text" in message else message["code"]
        if news != {"kind": "heartbeat"}:
            return news


async def test_a_reader_who_leaves_in_the_middle_of_a_message_is_no_error(project):
    socket = live.PageSocket()
    socket.base_send = AsyncMock(side_effect=ConnectionResetError)
    await socket._tell(project.pk)
    socket.base_send.assert_awaited_once()


async def test_a_page_hears_of_its_own_project_only(project, other_project, signed_in):
    socket = await connect(signed_in)
    assert await heard(socket) == {"kind": "hello"}
    await sync_to_async(hub.publish)(other_project.pk, {"kind": "trips", "agents": [1]})
    await sync_to_async(hub.publish)(project.pk, {"kind": "steps", "agents": [2], "sessions": [3]})
    assert await heard(socket) == {"kind": "steps", "everywhere": False, "agents": [2], "sessions": [3]}
    await sync_to_async(hub.publish)(project.pk, {"kind": "config", "agents": []})
    assert await heard(socket) == {"kind": "config", "everywhere": True}
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(60)


async def test_strangers_are_turned_away(project, outsider, client, client_for):
    for stranger in (client, await sync_to_async(client_for)(outsider)):
        assert await heard(await connect(stranger)) == live.NOT_ALLOWED


async def test_losing_membership_closes_the_socket(project, signed_in):
    socket = await connect(signed_in)
    await heard(socket)
    await project.memberships.all().adelete()
    assert await heard(socket) == live.NOT_ALLOWED


async def test_signing_out_closes_the_socket(project, signed_in, monkeypatch):
    monkeypatch.setattr(live, "HEARTBEAT_S", 0.1)
    socket = await connect(signed_in)
    await heard(socket)
    await sync_to_async(signed_in.logout)()
    assert await heard(socket) == live.NOT_ALLOWED
