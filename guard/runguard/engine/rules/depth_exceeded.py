"""Agents nest too deep."""

from collections.abc import Iterator

from runguard.config import BreakerConfig
from runguard.engine.events import Attempt
from runguard.engine.verdicts import Finding
from runguard.reasons import Reason


def check_depth(attempt: Attempt, config: BreakerConfig) -> Iterator[Finding]:
    if attempt.depth > config.max_depth and attempt.via != "return":
        yield Finding(
            reason=Reason.DEPTH_EXCEEDED,
            action="stop",
            detail=f"{attempt.name} would run {attempt.depth} levels deep; {config.max_depth} are allowed.",
            field="max_depth",
            limit=config.max_depth,
            value=attempt.depth,
            subject=attempt.name,
        )
