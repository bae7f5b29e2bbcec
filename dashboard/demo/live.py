"""Runs the demo's agents through the SDK, in a process of their own like any user's. It needs no Django."""

import logging
import signal
import sys
import threading
import time
from contextlib import suppress
from itertools import count, islice
from random import Random
from typing import Any

import runguard
from dashboard.demo.agents import AGENTS
from dashboard.demo.scene import MOST_STEPS, DemoAgent, Script
from runguard.engine.steps import Step

FIRST_GAP_S, LONGEST_GAP_S = 8, 300
RUNAWAY_SHARE = 0.2
"""More than in the past, so that a visitor soon sees a trip arrive."""


def play(agent: DemoAgent, script: Script, dice: Random) -> None:
    scene, labels = agent.scene(dice), agent.labels(dice, time.time())
    with (
        suppress(runguard.BreakerTripped),
        runguard.session(agent.session_id(dice), agent=agent.name, labels=labels, **agent.code) as session,
    ):
        for step in islice(script(scene), MOST_STEPS):
            scene.steered |= _take(step, session)


def _take(step: Step, session: runguard.Session) -> bool:
    """The result is whether the model was steered."""
    speaker: dict[str, Any] = {"agent": step.agent or session.agent, "depth": step.depth or 0}
    if step.type == "model":
        call = session.begin_model(step.model, **speaker)
        time.sleep(step.duration or 0)
        call.finish(text=step.text, input_tokens=step.input_tokens, output_tokens=step.output_tokens)
        return call.steering is not None
    if step.type == "tool":
        tool = session.begin_tool(step.name or "", step.args, **speaker)
        time.sleep(step.duration or 0)
        tool.finish(step.result, ok=step.ok)
    elif step.type == "handoff":
        session.handoff(step.to or "", step.text, via=step.via or "transfer", **speaker)
    else:
        session.user(step.text)
    return False


def _keep_busy() -> None:
    dice = Random()
    for number, agent in enumerate(AGENTS):
        _begin(agent, agent.healthy[0] if number else agent.runaway[0])
    # Ever slower, so that a demo left running does not dwarf its own past.
    for gap in count(FIRST_GAP_S):
        time.sleep(min(gap, LONGEST_GAP_S))
        [agent] = dice.choices(AGENTS, [agent.sessions_per_day for agent in AGENTS])
        _begin(agent, agent.script(dice, RUNAWAY_SHARE))


def _begin(agent: DemoAgent, script: Script) -> None:
    threading.Thread(target=play, args=(agent, script, Random()), daemon=True).start()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends this process
    logging.getLogger("runguard").setLevel(logging.ERROR)
    runguard.install(agent=AGENTS[0].name)
    threading.Thread(target=_keep_busy, daemon=True).start()
    sys.stdin.read()  # until the server closes it, or dies


if __name__ == "__main__":
    main()
