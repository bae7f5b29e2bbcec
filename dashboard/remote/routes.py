ROUTES: dict = {}
"""Path to ASGI application."""
