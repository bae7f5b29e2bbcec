import fcntl
import shutil
import subprocess

import pytest

from tests.support.programs import require
from tests.support.server import ROOT, Server

SOURCE = ROOT / "guard" / "js"


def run(command, folder, environment=None):
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    """A built copy of the package, so that parallel test processes do not build over each other."""
    npm, lock, installed = require("npm"), SOURCE / "package-lock.json", SOURCE / "node_modules" / ".package-lock.json"
    with lock.open() as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        if not installed.exists() or installed.stat().st_mtime < lock.stat().st_mtime:
            run([npm, "ci", "--no-audit", "--no-fund"], SOURCE)
    copy = tmp_path_factory.mktemp("js") / "package"
    shutil.copytree(SOURCE, copy, ignore=shutil.ignore_patterns("node_modules", "dist"))
    (copy / "node_modules").symlink_to(SOURCE / "node_modules")
    run([npm, "pack"], copy)
    return copy


@pytest.fixture(scope="module")
def server(package, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("server")) as server:
        yield server
