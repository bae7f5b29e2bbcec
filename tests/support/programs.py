"""Finds the outside programs that some tests need."""

import os
import shutil
from pathlib import Path

import pytest


def require(name):
    """The program's path. Without it the test is skipped, except in CI, where it fails."""
    # Debian keeps PostgreSQL's server programs off PATH.
    folders = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)), os.environ["PATH"]]
    path = shutil.which(name, path=os.pathsep.join(folders))
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
    return path
