"""The peer among servers. It gets an environment of its own, since it is heavier than all of RunGuard's lock."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import urllib3

from benchmarks.harness import CACHE
from benchmarks.harness.usage import family
from tests.support.server import free_port
from tests.support.waiting import eventually

VERSION = "3.19.0"
NAME = "MLflow"
HOME = CACHE / f"mlflow-{VERSION}"
OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
LEAN = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
"""Its job runners would add to its start and memory, and tracing needs none."""


def installed() -> Path:
    program = HOME / "bin" / "mlflow"
    if not program.exists():
        uv = os.environ.get("UV") or shutil.which("uv")
        assert uv, "MLflow is installed with uv. Use `make bench`, or put uv on the path."
        subprocess.run([uv, "venv", "--quiet", "--clear", "--python", sys.executable, HOME], check=True)
        subprocess.run([uv, "pip", "install", "--quiet", "--python", HOME, f"mlflow=={VERSION}"], check=True)
    return program


class MLflow:
    """One worker on SQLite and loopback, with a new database. Use it with `with`."""

    def __init__(self) -> None:
        self._program, self.port = installed(), free_port()

    def __enter__(self) -> "MLflow":
        self.folder = Path(tempfile.mkdtemp(prefix="mlflow-"))
        self.database = self.folder / "mlflow.db"
        try:
            return self.start()
        except BaseException:
            self.__exit__()
            raise

    def __exit__(self, *error: object) -> None:
        if hasattr(self, "process"):
            self.kill()
        shutil.rmtree(self.folder)

    def start(self) -> "MLflow":
        command = [self._program, "server", "--host", "127.0.0.1", "--port", str(self.port), "--workers", "1"]
        command += ["--backend-store-uri", f"sqlite:///{self.database}"]
        environment = os.environ | OFFLINE | LEAN | {"PYTHONPATH": ""}
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, env=environment, stdout=log, stderr=log)
        eventually(self._ready, timeout=300)
        return self

    def kill(self) -> None:
        with suppress(psutil.NoSuchProcess):
            for process in family(self.process.pid):
                process.kill()
        self.process.wait()

    def _ready(self) -> bool:
        assert self.process.poll() is None, (self.folder / "log").read_text()
        try:
            return urllib3.request("GET", f"http://127.0.0.1:{self.port}/health", retries=False).status == 200
        except urllib3.exceptions.HTTPError:
            return False
