"""Caps on money, counts and sizes. They are checked before a call, and stop it at once."""

from collections.abc import Iterator

from runguard.config import SETTINGS, BreakerConfig
from runguard.engine.events import Attempt
from runguard.engine.totals import Totals
from runguard.engine.verdicts import Finding
from runguard.reasons import Reason


def check_caps(attempt: Attempt, used: Totals, config: BreakerConfig) -> Iterator[Finding]:
    def crossed(field: str, value: float, detail: str) -> Finding:
        limit = getattr(config, field)
        reason, detail = Reason(SETTINGS[field].group), detail.format(value=value, limit=limit)
        return Finding(reason=reason, action="stop", detail=detail, field=field, limit=limit, value=value)

    if config.budget_usd is not None and used.cost_usd >= config.budget_usd:
        yield crossed("budget_usd", used.cost_usd, "The session has spent ${value:,.4g} of its ${limit:,g} budget.")
    if config.step_budget_usd is not None and used.dearest_call_usd > config.step_budget_usd:
        detail = "One call cost ${value:,.4g}; the most allowed is ${limit:,g}."
        yield crossed("step_budget_usd", used.dearest_call_usd, detail)
    if config.daily_budget_usd is not None and attempt.spent_today_usd >= config.daily_budget_usd:
        detail = "The agent has spent ${value:,.6g} of its ${limit:,g} daily budget."
        yield crossed("daily_budget_usd", attempt.spent_today_usd, detail)
    if config.drift_max_turns is not None and used.user_turns > config.drift_max_turns:
        detail = "The conversation has reached user turn {value:,}; {limit:,} are allowed."
        yield crossed("drift_max_turns", used.user_turns, detail)

    if attempt.type == "tool":
        calls = used.tool_calls.started
        if config.max_tool_calls is not None and calls >= config.max_tool_calls:
            yield crossed("max_tool_calls", calls, "The session has used its {limit:,} tool calls.")
        tokens = used.result_chars / config.chars_per_token
        if config.max_session_tokens is not None and tokens > config.max_session_tokens:
            detail = "Tool results add up to about {value:,.0f} tokens; {limit:,} are allowed."
            yield crossed("max_session_tokens", tokens, detail)
    elif attempt.type == "model":
        calls = used.model_calls.started
        if config.max_turns is not None and calls >= config.max_turns:
            yield crossed("max_turns", calls, "The session has used its {limit:,} model calls.")
        unattended = calls - used.attended_model_calls
        if unattended >= config.max_unattended_turns:
            yield crossed("max_unattended_turns", unattended, "{value:,} model calls ran with no user turn.")
        chars = used.chars if attempt.input_chars is None else attempt.input_chars
        if config.drift_max_input_chars is not None and chars > config.drift_max_input_chars:
            detail = "The conversation is {value:,} characters long; {limit:,} are allowed."
            yield crossed("drift_max_input_chars", chars, detail)
