"""The `runguard replay` command."""

import argparse
import gzip
import json
import time

import msgspec

from runguard.config import Layers, check
from runguard.engine.steps import Step
from runguard.journal import Entry
from runguard.pricing import price_list
from runguard.recorder import Recorder, SessionState


class Run(msgspec.Struct):
    id: str
    steps: list[Step]


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="runguard replay")
    parser.add_argument("files", nargs="+")
    parser.add_argument("--preset")
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args(arguments)
    values = {name: json.loads(value) for name, value in (item.split("=", 1) for item in options.set)}
    layers = Layers(code=check(values | ({"preset": options.preset} if options.preset else {})))
    price_list.wait(None)
    for path in options.files:
        with (gzip.open if path.endswith(".gz") else open)(path, "rb") as lines:
            for line in lines:
                run = msgspec.json.decode(line, type=Run)
                entries: list[Entry] = []
                recorder = Recorder(SessionState(started=time.time()), layers, entries.append, 0)
                for step in run.steps:
                    recorder.replay(step, 0)
                    if recorder.state.breaker.circuit.state == "open":
                        break
                found = [entry.verdict for entry in entries if entry.verdict]
                verdicts = [{"step": v.step, "action": v.action, "reason": v.reason} for v in found]
                print(json.dumps({"id": run.id, "verdicts": verdicts}))
    return 0
