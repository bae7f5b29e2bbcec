"""Caps on money, counts and sizes. They are checked before a call, and stop it at once."""

from runguard.config import SETTINGS, BreakerConfig
from runguard.engine.events import Attempt
from runguard.engine.totals import Totals
from runguard.engine.verdicts import Finding
from runguard.reasons import Reason

DETAILS = {
    "budget_usd": "The session has spent ${value:,.4g} of its ${limit:,g} budget.",
    "step_budget_usd": "One call cost ${value:,.4g}; the most allowed is ${limit:,g}.",
    "daily_budget_usd": "The agent has spent ${value:,.6g} of its ${limit:,g} daily budget.",
    "drift_max_turns": "The conversation has reached user turn {value:,}; {limit:,} are allowed.",
    "max_tool_calls": "The session has used its {limit:,} tool calls.",
    "max_session_tokens": "Tool results add up to about {value:,.0f} tokens; {limit:,} are allowed.",
    "max_turns": "The session has used its {limit:,} model calls.",
    "max_unattended_turns": "{value:,} model calls ran with no user turn.",
    "drift_max_input_chars": "The conversation is {value:,} characters long; {limit:,} are allowed.",
}


def check_caps(attempt: Attempt, used: Totals, config: BreakerConfig) -> list[Finding]:
    crossed: list[tuple[str, float]] = []
    if config.budget_usd is not None and used.cost_usd >= config.budget_usd:
        crossed.append(("budget_usd", used.cost_usd))
    if config.step_budget_usd is not None and used.dearest_call_usd > config.step_budget_usd:
        crossed.append(("step_budget_usd", used.dearest_call_usd))
    if config.daily_budget_usd is not None and attempt.spent_today_usd >= config.daily_budget_usd:
        crossed.append(("daily_budget_usd", attempt.spent_today_usd))
    if config.drift_max_turns is not None and used.user_turns > config.drift_max_turns:
        crossed.append(("drift_max_turns", used.user_turns))

    if attempt.type == "tool":
        calls = used.tool_calls.started
        if config.max_tool_calls is not None and calls >= config.max_tool_calls:
            crossed.append(("max_tool_calls", calls))
        tokens = used.result_chars / config.chars_per_token
        if config.max_session_tokens is not None and tokens > config.max_session_tokens:
            crossed.append(("max_session_tokens", tokens))
    elif attempt.type == "model":
        calls = used.model_calls.started
        if config.max_turns is not None and calls >= config.max_turns:
            crossed.append(("max_turns", calls))
        unattended = calls - used.attended_model_calls
        if unattended >= config.max_unattended_turns:
            crossed.append(("max_unattended_turns", unattended))
        chars = used.chars if attempt.input_chars is None else attempt.input_chars
        if config.drift_max_input_chars is not None and chars > config.drift_max_input_chars:
            crossed.append(("drift_max_input_chars", chars))
    return [_finding(field, value, getattr(config, field)) for field, value in crossed] if crossed else []


def _finding(field: str, value: float, limit: float) -> Finding:
    reason, detail = Reason(SETTINGS[field].group), DETAILS[field].format(value=value, limit=limit)
    return Finding(reason=reason, action="stop", detail=detail, field=field, limit=limit, value=value)
