"""What comes out of the engine."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from runguard.reasons import Reason

Action = Literal["log", "steer", "stop"]


class Finding(Struct, kw_only=True, omit_defaults=True):
    """A rule's report that a threshold was crossed, with the evidence."""

    reason: Reason
    action: Action
    """What the rule asks for: steer, or stop."""
    detail: str
    """One sentence for people, from names and numbers alone."""
    field: str
    """The config field whose limit was crossed."""
    limit: float = 0
    value: float = 0
    subject: str = ""
    """The tool, model or agent concerned."""
    steps: list[int] = []
    """Indexes of the steps involved; history holds their scores."""


class Verdict(Finding, kw_only=True, omit_defaults=True):
    """A trip: a finding, with `action` as the config decided it."""

    step: int
    """The index of the step that it follows or, for a refusal, that would have run."""
    shadow: bool = False
    """Recorded only: nothing was steered or stopped."""

    @classmethod
    def of(cls, finding: Finding, action: Action, step: int, shadow: bool) -> "Verdict":
        return replace(cls(**{**asdict(finding), "step": step}), action=action, shadow=shadow)
