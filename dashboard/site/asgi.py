"""Routes each connection: the agents' endpoints skip Django's middleware, and everything else goes through it."""

import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dashboard.site.settings")
django_application = get_asgi_application()

# These import models, which Django must have loaded first.
from channels.auth import AuthMiddlewareStack  # noqa: E402
from channels.routing import URLRouter  # noqa: E402
from django.urls import re_path  # noqa: E402

from dashboard.ingest import routes as ingest  # noqa: E402
from dashboard.ingest.endpoint import Receive, Scope, Send  # noqa: E402
from dashboard.ingest.live import LiveConsumer  # noqa: E402
from dashboard.pages.routing import websocket_urlpatterns  # noqa: E402
from dashboard.remote import routes as remote  # noqa: E402
from dashboard.site.body_limit import BodyLimit  # noqa: E402
from dashboard.site.lifecycle import lifecycle  # noqa: E402
from dashboard.site.origins import SameOrigin, refuse_socket  # noqa: E402

PROBES = {"/healthz": lifecycle.healthz, "/livez": lifecycle.livez}
AGENT_ROUTES = ingest.ROUTES | remote.ROUTES
pages_and_api = BodyLimit(django_application)
agent_socket = LiveConsumer.as_asgi()
browser_socket = SameOrigin(AuthMiddlewareStack(URLRouter([*websocket_urlpatterns, re_path("", refuse_socket)])))


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if scope["type"] == "lifespan":
        return await lifecycle.lifespan(scope, receive, send)
    path = scope["path"]
    if scope["type"] == "http" and path in PROBES:
        return await PROBES[path](scope, receive, send)
    await lifecycle.started()
    if scope["type"] == "websocket":
        return await (agent_socket if path == "/v1/live" else browser_socket)(scope, receive, send)
    return await AGENT_ROUTES.get(path, pages_and_api)(scope, receive, send)
