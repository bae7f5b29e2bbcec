"""A real `runguard serve` in another process, with known credentials."""

import os
import random
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import urllib3

from tests.support.waiting import eventually

ROOT = Path(__file__).resolve().parents[2]


def free_port():
    """Below the range that the system hands out, so that no stand-in gets a port on which an agent still knocks."""
    while True:
        port = random.SystemRandom().randrange(12_000, 32_000)
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


class Server:
    """Use it with `with`. Keywords are environment variables; it is on SQLite unless they say otherwise."""

    username, password = "admin", "correct horse battery"
    key, token = "agent-key-for-tests", "admin-token-for-tests"
    project = "default"
    """The first project's slug."""

    def __init__(self, folder, *arguments, **environment):
        self.folder, self.arguments, self.port = Path(folder), arguments, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("RUNGUARD_")}
        self.environment = inherited | {
            "RUNGUARD_DATA_DIR": str(self.folder / "data"),
            "RUNGUARD_INIT_ADMIN_PASSWORD": self.password,
            "RUNGUARD_INIT_API_KEY": self.key,
            "RUNGUARD_INIT_ADMIN_TOKEN": self.token,
            "RUNGUARD_ALLOW_PRIVATE_DESTINATIONS": "1",
            **environment,
        }
        self.agent_environment = inherited | {"RUNGUARD_URL": self.url, "RUNGUARD_API_KEY": self.key}
        """For a process that runs an agent against this server."""

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *error):
        self.kill()

    def start(self):
        """Also after `kill` or `stop`, on the same port and data."""
        self.process = self.spawn("serve", "--port", str(self.port), *self.arguments)
        eventually(self._ready, timeout=240)
        return self

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def stop(self):
        """SIGTERM. The result is the exit code."""
        self.process.terminate()
        return self.process.wait(120)

    def restart(self):
        self.kill()
        return self.start()

    @property
    def log(self):
        """All that it, and what `spawn` started, has printed."""
        return (self.folder / "server.log").read_text()

    def spawn(self, *arguments):
        """Start a `runguard` command with this server's settings."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with (self.folder / "server.log").open("a") as log:
            return subprocess.Popen(self._command(arguments), env=self.environment, stdout=log, stderr=log)

    def run(self, *arguments):
        """Run a `runguard` command with this server's settings, to its end."""
        return subprocess.run(self._command(arguments), env=self.environment, capture_output=True, text=True)

    def shell(self, code):
        """Run Python, with the models imported, on this server's database. The result is what it prints."""
        code = f"from dashboard.history.models import Session\n{code}"  # not Django's model of that name
        done = self.run("shell", "--verbosity=0", "--command", code)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def request(self, method, path, headers=None, **options):
        """With the agent key under `/v1/`, and otherwise the admin's token. The result is urllib3's."""
        own = {"X-RunGuard-Key": self.key} if path.startswith("/v1/") else {"Authorization": f"Bearer {self.token}"}
        options = {"retries": False, "timeout": 60} | options
        return urllib3.request(method, self.url + path, headers=own | (headers or {}), **options)

    def api(self, method, path, body=None):
        """The JSON of a request that must succeed."""
        response = self.request(method, path, json=body)
        assert response.status < 300, (response.status, response.data)
        return response.json() if response.data else None

    def _command(self, arguments):
        return [sys.executable, str(ROOT / "manage.py"), *arguments]

    def _ready(self):
        assert self.process.poll() is None, self.log
        try:
            return self.request("GET", "/healthz").status == 200
        except urllib3.exceptions.HTTPError:
            return False
