"""The websockets that browsers open."""

websocket_urlpatterns: list = []
