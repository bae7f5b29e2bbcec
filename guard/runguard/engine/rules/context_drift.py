"""The prompt compounds from call to call."""

from msgspec import Struct

from runguard.config import Policy
from runguard.engine.events import Reading
from runguard.engine.signals.recent import remember
from runguard.engine.verdicts import Finding
from runguard.reasons import Reason

AGENTS_REMEMBERED = 16
CALLS_AFTER_STEERING = 2


class Prompt(Struct, array_like=True):
    """One agent's latest prompt."""

    tokens: int
    rise: int
    added_before: int
    growing: list[int]


class ContextDrift(Struct, omit_defaults=True):
    prompts: dict[str, Prompt] = {}
    added: int = 0
    """A generous count of the tokens that new material can have put into a prompt: one per character."""

    def observe(self, reading: Reading, policy: Policy) -> list[Finding]:
        if reading.type != "model":
            self.added += 0 if reading.fruitless else reading.chars
            return []
        added = self.added
        self.added += reading.output_tokens
        if not reading.input_tokens:
            return []
        config, last = policy.config, self.prompts.get(reading.agent)
        prompt = remember(self.prompts, reading.agent, Prompt(reading.input_tokens, 0, added, []), AGENTS_REMEMBERED)
        if last is None:
            return []
        prompt.rise = prompt.tokens - last.tokens
        explained = config.require_progress_check and prompt.rise <= added - last.added_before
        # A short prompt grows by a large factor with each ordinary step; only a growing rise compounds.
        compounds = prompt.tokens >= last.tokens * config.drift_growth_threshold and prompt.rise > last.rise
        if explained or not compounds:
            return []
        limit = config.drift_min_steps
        prompt.growing = [*last.growing[-limit - CALLS_AFTER_STEERING :], reading.index]
        return [_finding(reading, prompt, last, limit)] if len(prompt.growing) >= limit else []


def _finding(reading: Reading, prompt: Prompt, last: Prompt, limit: int) -> Finding:
    calls = len(prompt.growing)
    return Finding(
        reason=Reason.CONTEXT_DRIFT,
        action="stop" if calls >= limit + CALLS_AFTER_STEERING else "steer",
        detail=f"The prompt has compounded for {calls} calls in a row, "
        f"lately from {last.tokens:,} to {prompt.tokens:,} tokens.",
        field="drift_min_steps",
        limit=limit,
        value=calls,
        subject=reading.name,
        steps=list(prompt.growing),
    )
