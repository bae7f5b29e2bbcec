import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*_agent.py"))


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda path: path.stem)
def test_the_example_is_stopped(example):
    done = subprocess.run([sys.executable, example], capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    assert "RunGuard stopped" in done.stdout
    assert "RunGuard failed" not in done.stderr
