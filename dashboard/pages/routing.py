"""The websockets that browsers open."""

from django.urls import path

from dashboard.pages.live import PageSocket

websocket_urlpatterns = [path("p/<slug:project>/live", PageSocket.as_asgi())]
