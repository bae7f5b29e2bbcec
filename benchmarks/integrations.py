"""What each integration adds to a step: `python -m benchmarks.integrations [NAME]...`.

A healthy run of ten tool calls and an answer, through the real library to a scripted model in another process. Runs
with and without `install()` alternate; the figures are medians of this process's CPU time, with no RunGuard server.
"""

import argparse
import gc
import itertools
import multiprocessing
import random
import statistics
import threading
import time
import warnings
from typing import Any

import runguard
from runguard.pricing import price_list
from tests.integrations.drivers import DRIVERS, driver_class
from tests.integrations.scripted_model import Reply, ScriptedModel, calling

TOOL_CALLS = 10
STEPS = 2 * TOOL_CALLS + 1
QUESTION = "Where is my order?"
_words = random.Random(0)
PAGES = {
    f"topic {page}": " ".join("".join(_words.choices("abcdefghijklmnop", k=5)) for _ in range(100))
    for page in range(TOOL_CALLS)
}


def search(query: str) -> str:
    """Search the records."""
    return PAGES[query]


def serve(address: Any) -> None:
    model = ScriptedModel()
    model.script(QUESTION, itertools.cycle([*(calling(query=query) for query in PAGES), Reply("On its way.")]))
    address.put(model.url)
    threading.Event().wait()


def milliseconds_per_step(agent: Any) -> float:
    gc.collect(1)
    began = time.process_time()
    agent.ask(QUESTION)
    return (time.process_time() - began) * 1000 / STEPS


def measure(name: str, url: str, rounds: int) -> None:
    kind = driver_class(name)
    agent = kind(url, search, mode=kind.modes[0])
    plain, added = [], []
    for _ in range(rounds + 1):  # the first warms up
        plain.append(milliseconds_per_step(agent))
        runguard.install("benchmark")
        added.append(milliseconds_per_step(agent) - plain[-1])
        runguard.uninstall()
    base, extra = statistics.median(plain[1:]), statistics.median(added[1:])
    print(f"{name:18}{base:8.2f} ms{extra:+8.2f} ms{extra / base:+8.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=list(DRIVERS))
    parser.add_argument("--rounds", type=int, default=40)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    address: Any = multiprocessing.Queue()
    multiprocessing.Process(target=serve, args=[address], daemon=True).start()
    url = address.get()
    price_list.wait(None)
    print(f"{'per step':18}{'unguarded':>11}{'added':>11}")
    for name in options.names:
        measure(name, url, options.rounds)


if __name__ == "__main__":
    main()
