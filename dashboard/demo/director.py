"""Sets the Demo project up once, and keeps its agents running for as long as it exists."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from django.contrib.auth.models import User
from django.db import Error as DatabaseError
from django.db import connection, transaction

import dashboard
from dashboard.accounts.models import AgentKey, Milestone, Project
from dashboard.accounts.projects import create_project

KEY_NAME = "Demo agents"
WATCH_EVERY_S = 3


class Demo:
    def __init__(self, server_url: str) -> None:
        self._server_url = server_url
        self._agents: subprocess.Popen[bytes] | None = None
        self._stopping = threading.Event()

    def start(self) -> str:
        """The result is the path of the project's page: empty, once it has been deleted."""
        project = demo_project()
        if project is None:
            return ""
        # Only a key's hash is kept, so each start needs a new one.
        AgentKey.objects.filter(project=project, name=KEY_NAME, created_by=None).delete()
        key, secret = AgentKey.issue(project, name=KEY_NAME)
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("RUNGUARD_")}
        self._agents = subprocess.Popen(
            [sys.executable, "-m", "dashboard.demo.live"],
            stdin=subprocess.PIPE,
            cwd=Path(dashboard.__file__).parent.parent,
            env=inherited | {"RUNGUARD_URL": self._server_url, "RUNGUARD_API_KEY": secret, "no_proxy": "*"},
        )
        threading.Thread(target=self._stop_with, args=[key], name="demo", daemon=True).start()
        return project.get_absolute_url()

    def stop(self) -> None:
        self._stopping.set()
        if self._agents:
            self._agents.kill()
            self._agents.wait()

    def _stop_with(self, key: AgentKey) -> None:
        while not self._stopping.wait(WATCH_EVERY_S):
            with suppress(DatabaseError):
                if not AgentKey.usable().filter(pk=key.pk).exists():
                    self.stop()
            connection.close()


@transaction.atomic
def demo_project() -> Project | None:
    _, first = Milestone.objects.get_or_create(name="demo")
    admin = User.objects.filter(is_superuser=True).order_by("pk").first()
    if first and admin:
        from dashboard.demo.past import make_past

        print("Making 30 days of demo history. This happens only once.", flush=True)
        make_past(create_project("Demo", admin, is_demo=True))
    return Project.objects.filter(is_demo=True).first()
