"""Named sets of thresholds. The four platforms' presets hold the values of their published recipes."""

from typing import Any, Literal

Preset = Literal["balanced", "cautious", "strict", "vertex", "vercel", "watsonx", "semantic-kernel"]

PRESETS: dict[Preset, dict[str, Any]] = {
    "balanced": {},
    "cautious": {
        "spiral_min_repeats": 7,
        "grounding_window": 7,
        "parallel_window": 5,
        "max_plugin_repeats": 9,
        "max_consecutive_fails": 8,
        "stall_limit": 10,
    },
    "strict": {
        "spiral_min_repeats": 3,
        "grounding_window": 3,
        "parallel_window": 2,
        "max_plugin_repeats": 4,
        "max_consecutive_fails": 3,
        "stall_limit": 4,
    },
    "vertex": {
        "across_turns": True,
        "spiral_window": 5,
        "spiral_similarity": 0.8,
        "spiral_min_repeats": 3,
        "grounding_window": 3,
        "grounding_similarity": 0.75,
        "drift_max_input_chars": 80_000,
        "drift_max_turns": 40,
    },
    "vercel": {
        "spiral_window": 3,
        "spiral_similarity": 0.72,
        "spiral_min_repeats": 3,
        "parallel_duplicate_ratio": 0.6,
        "parallel_window": 3,
        "drift_growth_threshold": 1.3,
        "drift_min_steps": 3,
    },
    "watsonx": {
        "spiral_window": 4,
        "spiral_similarity": 0.72,
        "spiral_min_repeats": 3,
        "max_consecutive_fails": 3,
        "max_fail_rate": 0.7,
        "fail_rate_window": 5,
        "fail_window_s": 120.0,
        "max_depth": 4,
        "max_session_tokens": 6000,
        "max_single_result_tokens": 1500,
    },
    "semantic-kernel": {"max_plugin_repeats": 5, "cost_drift_ratio": 3.0, "budget_usd": 5.0, "max_turns": 80},
}
