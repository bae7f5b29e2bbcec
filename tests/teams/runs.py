"""Builds team runs, and plays them through the engine."""

import random
from pathlib import Path

from runguard.config import Layers, check
from runguard.engine.steps import Step
from runguard.recorder import Recorder, SessionState

TRANSCRIPTS = Path(__file__).with_name("transcripts")


def play(steps, *, restore=False, **config):
    """The verdicts, up to the first stop. With `restore` the state is saved and loaded after each step."""
    entries, state, layers = [], SessionState(started=0), Layers(code=check(config))
    for step in steps:
        Recorder(state, layers, entries.append, 0).replay(step, 0)
        if state.breaker.circuit.state == "open":
            break
        if restore:
            state = SessionState.load(state.dump())
    return [entry.verdict for entry in entries if entry.verdict]


def stop(steps, **config):
    return next((verdict for verdict in play(steps, **config) if verdict.action == "stop"), None)


def user(text):
    return Step(type="user", text=text)


def say(agent, text):
    return Step(type="model", agent=agent, text=text, cost_usd=0)


def tool(agent, name, args, result):
    return Step(type="tool", agent=agent, name=name, args=args, result=result)


def hand(agent, to, text=None, via=None, depth=0):
    return Step(type="handoff", agent=agent, to=to, text=text, via=via, depth=depth)


def job(text, answer, *work, lead="lead", worker="expert"):
    return [
        say(lead, text),
        hand(lead, worker, text, "call", 1),
        *work,
        say(worker, answer),
        hand(worker, lead, answer, "return", 0),
    ]


def page(number):
    """Text that no other page has."""
    dice = random.Random(number)
    words = ["".join(dice.choice("bdfgklmnprst") + dice.choice("aeiou") for _ in range(3)) for _ in range(60)]
    return f"The viewport shows {dice.randrange(100)}% of {words[0].title()}. {' '.join(words)}."


def transcript(name):
    """A line is "Speaker: text", or a reply that is handed on, with no `via`, as in a replay file:
    "A > B: job", "B < A: answer" or "A ~ B: transfer". The text "@page" stands for a fresh web page.
    """
    steps = []
    for number, line in enumerate((TRANSCRIPTS / f"{name}.txt").read_text(encoding="utf-8").splitlines()):
        head, text = line.split(": ", 1)
        text = page(number) if text == "@page" else text.replace("\\n", "\n")
        agent, *handoff = head.split()
        steps.append(user(text) if agent == "user" else say(agent, text))
        if handoff:
            steps.append(hand(agent, handoff[1], text, depth=int(handoff[0] == ">")))
    return steps
