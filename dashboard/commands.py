"""The server's part of the `runguard` command: Django's management commands, ours among them."""

import os
import sys


def run(argv: list[str]) -> None:
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import execute_from_command_line

    os.environ["DJANGO_SETTINGS_MODULE"] = "dashboard.site.settings"
    try:
        import dashboard.site.settings  # noqa: F401  Django would hide the cause behind "unknown command"
    except ImproperlyConfigured as error:
        sys.exit(f"runguard: {error}")
    execute_from_command_line(["runguard", *argv])
