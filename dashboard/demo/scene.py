"""What a demo script is written with."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any

from runguard.engine.steps import Step, Via
from runguard.pricing.costs import CHARS_PER_TOKEN
from runguard.values import text_of

MOST_STEPS = 150
"""A runaway script has no end of its own, and a visitor may switch the breaker off."""


class Scene:
    """One session's dice, and the prompt that its scripted model is carrying."""

    def __init__(self, dice: Random, model: str, prompt_tokens: int) -> None:
        self.dice, self.model, self.prompt_tokens = dice, model, prompt_tokens
        self.steered = False
        """Set by whoever plays the script, once RunGuard has told the model that it repeats itself."""
        self._listens = dice.random() < 0.55

    @property
    def gives_up(self) -> bool:
        """Like real ones, this model takes the hint only some of the time."""
        return self.steered and self._listens

    def pick(self, *choices: Any) -> Any:
        return self.dice.choice(choices)

    def user(self, text: str) -> Step:
        self._read(text)
        return Step(type="user", text=text, duration=self.dice.uniform(4, 25))

    def say(self, text: str | None = None, **fields: Any) -> Step:
        """A model call. Without text, it only asks for tools."""
        prompt, reply = self.prompt_tokens, len(text or "") // CHARS_PER_TOKEN + self.dice.randint(30, 260)
        self.prompt_tokens += reply
        duration = 0.4 + reply / self.dice.uniform(60, 120)
        return Step(
            type="model",
            model=self.model,
            text=text,
            input_tokens=prompt,
            output_tokens=reply,
            duration=duration,
            **fields,
        )

    def call(self, name: str, args: dict[str, Any], result: Any, ok: bool = True, **fields: Any) -> Iterator[Step]:
        """A tool call, after the model call that asks for it."""
        yield self.say(**fields)
        self._read(text_of(result))
        yield Step(
            type="tool", name=name, args=args, result=result, ok=ok, duration=self.dice.uniform(0.1, 1.6), **fields
        )

    def hand(self, sender: str, to: str, text: str, via: Via, depth: int) -> Step:
        self._read(text)
        return Step(type="handoff", agent=sender, to=to, text=text, via=via, depth=depth, duration=0.05)

    def _read(self, text: str) -> None:
        self.prompt_tokens += len(text) // CHARS_PER_TOKEN


Script = Callable[[Scene], Iterator[Step]]


@dataclass(frozen=True)
class DemoAgent:
    name: str
    model: str
    prompt_tokens: int
    """Of its system prompt and tool definitions."""
    id_prefix: str
    sessions_per_day: int
    healthy: Sequence[Script]
    runaway: Sequence[Script]
    runaway_share: float
    code: dict[str, Any] = field(default_factory=dict)
    """What its program passes to RunGuard."""
    dashboard: dict[str, Any] = field(default_factory=dict)
    note: str = ""
    """Why the dashboard's values were set."""

    def scene(self, dice: Random) -> Scene:
        return Scene(dice, self.model, self.prompt_tokens)

    def script(self, dice: Random, runaway_share: float | None = None) -> Script:
        share = self.runaway_share if runaway_share is None else runaway_share
        return dice.choice(self.runaway if dice.random() < share else self.healthy)

    def session_id(self, dice: Random) -> str:
        return f"{self.id_prefix}-{dice.getrandbits(32):08x}"

    def labels(self, dice: Random, at: float) -> dict[str, str]:
        week = int(at // (7 * 86_400)) % 52
        return {"release": f"4.{week}", "region": dice.choice(("eu-west", "us-east", "us-east", "ap-south"))}
