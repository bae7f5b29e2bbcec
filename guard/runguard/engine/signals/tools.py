"""Scores each tool call against the calls before it."""

from msgspec import Struct, field

from runguard.config.loop_fields import LOOKBACK
from runguard.engine.signals.noise import without_noise
from runguard.engine.signals.recent import Recent
from runguard.engine.signals.text import overlap, sample, words
from runguard.engine.signals.tool_scores import ToolScores
from runguard.engine.steps import Step


class ToolMemory(Struct):
    calls: list[tuple[int, str, set[int]]] = []
    seen: Recent = field(default_factory=lambda: Recent(1024))

    def assess(self, step: Step, index: int) -> ToolScores | None:
        """Sees every step, and scores the tool calls."""
        if step.type != "tool":
            return None
        values = list(step.args.values()) if isinstance(step.args, dict) else step.args
        asked, said = set(words(sample(str(values)))), set(words(without_noise(sample(step.result or ""))))
        novelty = len(self.seen.unknown(said)) / (len(said) or 1)
        self.seen.learn(said)
        peers = [(overlap(asked, old), at) for at, name, old in self.calls if name == step.name]
        similarity, like = max(peers, default=(0.0, None))
        self.calls = [*self.calls[1 - LOOKBACK :], (index, step.name or "", asked)]
        fruitless = novelty == 0 and similarity >= 0.5
        return ToolScores(similarity=round(similarity, 2), novelty=round(novelty, 2), like=like, fruitless=fruitless)
