"""Named sets of thresholds."""

from typing import Any, Literal

Preset = Literal["balanced", "cautious", "strict", "vertex", "vercel", "watsonx", "semantic-kernel"]

PRESETS: dict[Preset, dict[str, Any]] = {
    "balanced": {},
    "cautious": {},
    "strict": {},
    "vertex": {"across_turns": True, "drift_max_input_chars": 80_000, "drift_max_turns": 40},
    "vercel": {"drift_growth_threshold": 1.3, "drift_min_steps": 3},
    "watsonx": {"max_depth": 4, "max_session_tokens": 6000, "max_single_result_tokens": 1500},
    "semantic-kernel": {"cost_drift_ratio": 3.0, "budget_usd": 5.0, "max_turns": 80},
}
