"""Builds runs of tool calls, in each of the ways that they may be reported, and judges them."""

import json
import string
import uuid
from random import Random

from msgspec.structs import replace

from runguard.engine.steps import Step
from tests.support.recording import Recording


def call(tool, result="", *, ok=True, takes=0.3, **args):
    return Step(type="tool", name=tool, args=args, result=result, ok=ok, duration=takes)


def fail(tool, result, **details):
    return call(tool, result, ok=False, **details)


def run_of(request, *replies):
    """A user's request, then a model step before each reply: one call, a list of parallel calls, or any step."""
    steps = [Step(type="user", text=request, duration=0)]
    for reply in replies:
        batch = reply if isinstance(reply, list) else [reply]
        if batch[0].type == "tool":
            steps.append(Step(type="model", model="gpt-4o", input_tokens=900, output_tokens=40, duration=2.0))
        steps += batch
    timed, at = [], 0.0
    for step in steps:
        at += step.duration or 0
        timed.append(replace(step, at=at, duration=None))
    return timed


def without_times(steps):
    return [replace(step, at=None) for step in steps]


def without_model_steps(steps):
    return [step for step in steps if step.type != "model"]


def _base62(dice, length):
    return "".join(dice.choices(string.ascii_letters + string.digits, k=length))


def _clock(number):
    return f"2027-03-09T14:{number // 20 % 60:02}:{number * 3 % 60:02}.{number * 37 % 1000:03}Z"


NOISES = {
    "footer": lambda text, dice, n: f"{text}\n-- trace {uuid.UUID(int=dice.getrandbits(128))} at {_clock(n)}",
    "header": lambda text, dice, n: f"[req_{_base62(dice, 14)} {dice.uniform(0.05, 12):.2f}s] {text}",
    "envelope": lambda text, dice, n: json.dumps(
        {"id": _base62(dice, 22), "created": 1800000000 + 3 * n, "data": text, "latency_ms": dice.randrange(5, 2000)},
        ensure_ascii=False,
    ),
    "counter": lambda text, dice, n: f"{text}\n(call #{n + 1001}, {dice.randrange(5, 900)} ms)",
    "numeric id": lambda text, dice, n: f"{text}\nrequest_id: {dice.randrange(10**7, 10**9)}",
}


def with_noise(steps, shape, seed=0):
    dice, numbers = Random(seed), iter(range(len(steps)))
    return [
        replace(step, result=NOISES[shape](step.result, dice, next(numbers))) if step.type == "tool" else step
        for step in steps
    ]


def trips(steps, **fields):
    """The verdicts up to the first stop."""
    recording = Recording(**fields)
    for step in steps:
        recording.recorder.replay(step, 0)
        if recording.stops:
            break
    return recording.verdicts


def stop_of(steps, **fields):
    return next((verdict for verdict in trips(steps, **fields) if verdict.action == "stop"), None)


def calls_until(steps, verdict):
    return sum(step.type == "tool" for step in steps[: verdict.step + 1])
