"""The `runguard replay` command."""

import os
import sys
import time
from pathlib import Path

from tqdm import tqdm

from runguard.config import Layers
from runguard.replay.files import Files
from runguard.replay.judge import judge
from runguard.replay.options import parse
from runguard.replay.report import Report, json_line
from runguard.replay.run import Problem


def main(arguments: list[str]) -> int:
    options = parse(arguments)
    # Without a server nothing is kept, so no text need be copied.
    layers = Layers(code=options.config | {"capture": "none"})
    report, problems = Report(), 0
    size = sum(Path(path).stat().st_size for path in options.files if os.path.isfile(path))  # noqa: PTH113
    with tqdm(total=size or None, unit="B", unit_scale=True, leave=False, disable=None) as bar:
        for run in Files(options.files, bar.update).runs():
            if isinstance(run, Problem):
                problems += 1
                bar.write(str(run), file=sys.stderr)
                continue
            outcome = judge(run, layers, time.time(), whole=False)
            if text := json_line(outcome) if options.json else report.add(outcome):
                bar.write(text)
    if not options.json:
        print(report.summary())
    return 1 if problems else 0
