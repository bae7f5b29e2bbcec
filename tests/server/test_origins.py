import pytest

from dashboard.site.origins import SameOrigin


@pytest.mark.parametrize(
    ("origin", "host", "allowed"),
    [
        ("http://localhost:8000", "localhost:8000", True),
        ("https://runguard.example", "127.0.0.1:8000", True),
        ("http://localhost:3000", "localhost:8000", False),
        ("http://rebound.example", "rebound.example", False),
        ("null", "localhost:8000", False),
        ("", "localhost:8000", False),
    ],
)
async def test_only_our_own_pages_may_open_a_socket(settings, origin, host, allowed):
    settings.PUBLIC_URL = "https://runguard.example"
    sent = []

    async def accept(scope, receive, send):
        await send({"type": "websocket.accept"})

    async def receive():
        return {"type": "websocket.connect"}

    async def send(message):
        sent.append(message["type"])

    await SameOrigin(accept)({"headers": [(b"origin", origin.encode()), (b"host", host.encode())]}, receive, send)
    assert sent == ["websocket.accept" if allowed else "websocket.close"]
