"""Routes each connection: the agents' endpoints skip Django's middleware, and everything else goes through it."""

import os

from django.core.asgi import get_asgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "dashboard.site.settings")
application = get_asgi_application()
