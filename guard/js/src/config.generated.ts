// Generated from the Python schema by `npm run generate`. Do not edit.

import type { Rules } from "./config.js";

export const STEERING_PREFIX = "[RunGuard]";
export const NAME_CHARS = 200;

/** Why the breaker tripped. */
export type Reason =
  | "tool_spiral"
  | "grounding_fixation"
  | "parallel_amplification"
  | "plugin_storm"
  | "failure_storm"
  | "no_progress"
  | "escalation_loop"
  | "delegation_loop"
  | "selection_cycle"
  | "process_cycle"
  | "depth_exceeded"
  | "context_drift"
  | "history_drift"
  | "session_drift"
  | "retrieval_budget"
  | "budget_exceeded"
  | "step_limit"
  | "paused";

export interface BreakerConfig {
  /**
   * A repeat counts only when its result brought nothing new. Off, every repeat counts.
   * @default true
   */
  requireProgressCheck?: boolean | undefined;
  /**
   * A call repeated after a wait this long is a poll: a fifth of a repeat, or less after a longer wait. In
   * seconds.
   * @default 5.0
   */
  pollWaitS?: number | undefined;
  /**
   * Similar calls to one tool, with nothing new in their results, at which the model is told. Two more stop the
   * run. In calls.
   * @default 4
   */
  spiralMinRepeats?: number | undefined;
  /**
   * How alike two calls' arguments must be to count as the same question. 1 means the same words.
   * @default 0.5
   */
  spiralSimilarity?: number | undefined;
  /**
   * Repeats are a spiral only if a similar call is among this many before them. Otherwise, and always at 0, they
   * count as a plugin storm. In calls.
   * @default 8
   */
  spiralWindow?: number | undefined;
  /**
   * Searches for one thing, across tools and with nothing new found, at which the model is told. Two more stop the
   * run. In calls.
   * @default 4
   */
  groundingWindow?: number | undefined;
  /**
   * How alike two searches must be to count as the same question. 1 means the same words.
   * @default 0.5
   */
  groundingSimilarity?: number | undefined;
  /**
   * Names or patterns, such as `search_*`, of the tools that search. Unset, any tool may be one.
   * @default null
   */
  groundingTools?: readonly string[] | null | undefined;
  /**
   * A batch of parallel calls counts as repeated when at least this share of them bring nothing new.
   * @default 0.6
   */
  parallelDuplicateRatio?: number | undefined;
  /**
   * Batches of the same calls, one after another, at which the model is told. Two more stop the run. In batches.
   * @default 3
   */
  parallelWindow?: number | undefined;
  /**
   * How often one tool may give the same result to calls that are not alike. One more stops the run; the model is
   * told two calls before that. In calls.
   * @default 6
   */
  maxPluginRepeats?: number | undefined;
  /**
   * How often one tool or model may fail in a row with no new error. One more stops the run; the model is told two
   * calls before that. In calls.
   * @default 5
   */
  maxConsecutiveFails?: number | undefined;
  /**
   * The model is told when more than this share of a tool's or model's recent calls failed. Two more failures stop
   * the run.
   * @default null
   */
  maxFailRate?: number | null | undefined;
  /**
   * How many of a tool's or model's latest calls the failure rate is taken over. In calls.
   * @default 10
   */
  failRateWindow?: number | undefined;
  /**
   * A tool's or model's failures are forgotten once it goes this long without another. In seconds.
   * @default 600.0
   */
  failWindowS?: number | undefined;
  /**
   * Model replies that bring nothing new, in any mix, at which the run is stopped. The model is told at about two
   * fifths of it. Progress wears the count down. In replies.
   * @default 7
   */
  stallLimit?: number | undefined;
  /**
   * Rounds of a ring of agents, with nothing new, after which the run is stopped. It is steered first. In rounds.
   * @default 4
   */
  escalationMaxCycles?: number | undefined;
  /**
   * Times that one agent may be sent the same job, with no step forward, before the sender is told. In jobs.
   * @default 4
   */
  delegationWindow?: number | undefined;
  /**
   * How much of a job's wording must come from earlier jobs for it to count as the same one.
   * @default 0.3
   */
  delegationRepetitionThreshold?: number | undefined;
  /**
   * Rounds in which no speaker says anything new, after which the run is stopped. It is steered first. In rounds.
   * @default 4
   */
  maxSelectionCycles?: number | undefined;
  /**
   * Rounds of workflow steps or graph nodes, with nothing new, after which the run is stopped. In rounds.
   * @default 5
   */
  maxProcessCycles?: number | undefined;
  /**
   * How many levels of sub-agents may run below the first agent. In levels.
   * @default 5
   */
  maxDepth?: number | undefined;
  /**
   * This many sub-agents may be running, at all levels together; the next is refused. In sub-agents.
   * @default 200
   */
  maxOpenSubagents?: number | undefined;
  /**
   * How often sub-agents may start further sub-agents, on the same job, while none of them does any work. In sub-
   * agents.
   * @default 8
   */
  maxIdleSubagents?: number | undefined;
  /**
   * How much a prompt must outgrow the last one to count. Growth that new results explain never counts. In times.
   * @default 1.3
   */
  driftGrowthThreshold?: number | undefined;
  /**
   * Model calls in a row with such growth at which the history is compacted or the model is told. In calls.
   * @default 3
   */
  driftMinSteps?: number | undefined;
  /**
   * Trips when a session's last five model calls cost more than this multiple of its first five. In times.
   * @default null
   */
  costDriftRatio?: number | null | undefined;
  /**
   * Once a session and its sub-agents have spent this much, their next call is refused. In USD.
   * @default null
   */
  budgetUsd?: number | null | undefined;
  /**
   * Once a single call has cost more than this, the next call is refused. In USD.
   * @default null
   */
  stepBudgetUsd?: number | null | undefined;
  /**
   * What the agent may spend in a UTC day, across all its sessions and processes. In USD.
   * @default null
   */
  dailyBudgetUsd?: number | null | undefined;
  /**
   * This many model calls run; the next is refused. In calls.
   * @default null
   */
  maxTurns?: number | null | undefined;
  /**
   * This many tool calls run; the next is refused. In calls.
   * @default null
   */
  maxToolCalls?: number | null | undefined;
  /**
   * The backstop for runs that keep producing new text: model calls allowed since a person last spoke. In calls.
   * @default 1000
   */
  maxUnattendedTurns?: number | undefined;
  /**
   * A model call is refused when the conversation that it would send is longer than this. In characters.
   * @default null
   */
  driftMaxInputChars?: number | null | undefined;
  /**
   * This many user turns are answered; the next is refused. In turns.
   * @default null
   */
  driftMaxTurns?: number | null | undefined;
  /**
   * Once tool results add up to more than this, the next tool call is refused. In tokens.
   * @default null
   */
  maxSessionTokens?: number | null | undefined;
  /**
   * A longer text result is cut to this size, with a marker, before the agent sees it. In tokens.
   * @default null
   */
  maxSingleResultTokens?: number | null | undefined;
  /**
   * Turns the length of a tool result into tokens. In characters.
   * @default 4.0
   */
  charsPerToken?: number | undefined;
  /**
   * Enforce steers and stops. Shadow records what would have happened. Off only keeps history.
   * @default "enforce"
   */
  mode?: "enforce" | "off" | "shadow" | undefined;
  /**
   * A set of thresholds to start from. Fields that you set win over it.
   * @default "balanced"
   */
  preset?: "balanced" | "cautious" | "semantic-kernel" | "strict" | "vercel" | "vertex" | "watsonx" | undefined;
  /**
   * What a failure mode does. Escalate, the default, steers a loop and then stops it, and stops a cap at once.
   * Stop skips the steering, steer never stops, log only records, and off ignores it.
   * @default {}
   */
  actions?: Partial<Record<Reason, "escalate" | "log" | "off" | "steer" | "stop">> | undefined;
  /**
   * Exemptions, prices and own thresholds, by tool name or a pattern such as `read_*`. The longer pattern wins.
   * @default {}
   */
  tools?: Record<string, ToolConfig> | undefined;
  /**
   * Your own prices, by model name or pattern; the longer pattern wins. They win over the built-in list.
   * @default {}
   */
  prices?: Record<string, PriceConfig> | undefined;
  /**
   * Keep the evidence of a loop when the user speaks. For managed platforms, where every step is a turn.
   * @default false
   */
  acrossTurns?: boolean | undefined;
  /**
   * Raise BreakerTripped, or make one last model call, with tools disabled, for a closing answer.
   * @default "raise"
   */
  onStop?: "answer" | "raise" | undefined;
  /**
   * Text keeps arguments, results and messages, clipped and scrubbed. None keeps names and numbers only. None in
   * any layer wins.
   * @default "text"
   */
  capture?: "none" | "text" | undefined;
  /**
   * Each kept text is clipped to this length. In characters.
   * @default 2000
   */
  captureChars?: number | undefined;
  /**
   * How long a loop-tripped session is refused before it may try again. In seconds.
   * @default 60.0
   */
  resetTimeoutS?: number | undefined;
  /**
   * The wait grows by this factor after each probe that brings nothing new. In times.
   * @default 2.0
   */
  backoffMultiplier?: number | undefined;
  /**
   * The wait grows no further. In seconds.
   * @default 900.0
   */
  maxCooldownS?: number | undefined;
}

export interface ToolConfig {
  /**
   * No loop rule counts this tool's calls. Budgets and caps still do.
   * @default false
   */
  exempt?: boolean | undefined;
  /**
   * The tool is meant to be called until its answer changes.
   * @default false
   */
  polling?: boolean | undefined;
  /**
   * Charged to the budgets. In USD.
   * @default 0.0
   */
  priceUsd?: number | undefined;
  /**
   * A repeat counts only when its result brought nothing new. Off, every repeat counts.
   * @default true
   */
  requireProgressCheck?: boolean | undefined;
  /**
   * Similar calls to one tool, with nothing new in their results, at which the model is told. Two more stop the
   * run. In calls.
   * @default 4
   */
  spiralMinRepeats?: number | undefined;
  /**
   * How alike two calls' arguments must be to count as the same question. 1 means the same words.
   * @default 0.5
   */
  spiralSimilarity?: number | undefined;
  /**
   * Repeats are a spiral only if a similar call is among this many before them. Otherwise, and always at 0, they
   * count as a plugin storm. In calls.
   * @default 8
   */
  spiralWindow?: number | undefined;
  /**
   * How often one tool may give the same result to calls that are not alike. One more stops the run; the model is
   * told two calls before that. In calls.
   * @default 6
   */
  maxPluginRepeats?: number | undefined;
  /**
   * How often one tool or model may fail in a row with no new error. One more stops the run; the model is told two
   * calls before that. In calls.
   * @default 5
   */
  maxConsecutiveFails?: number | undefined;
  /**
   * The model is told when more than this share of a tool's or model's recent calls failed. Two more failures stop
   * the run.
   * @default null
   */
  maxFailRate?: number | null | undefined;
  /**
   * How many of a tool's or model's latest calls the failure rate is taken over. In calls.
   * @default 10
   */
  failRateWindow?: number | undefined;
  /**
   * A tool's or model's failures are forgotten once it goes this long without another. In seconds.
   * @default 600.0
   */
  failWindowS?: number | undefined;
  /**
   * A longer text result is cut to this size, with a marker, before the agent sees it. In tokens.
   * @default null
   */
  maxSingleResultTokens?: number | null | undefined;
}

export interface PriceConfig {
  /**
   * Per million input tokens. In USD.
   * @default null
   */
  input?: number | null | undefined;
  /**
   * Per million output tokens. In USD.
   * @default null
   */
  output?: number | null | undefined;
  /**
   * Per million tokens read from a cache. In USD.
   * @default null
   */
  cacheRead?: number | null | undefined;
  /**
   * Per million tokens written to a cache. In USD.
   * @default null
   */
  cacheWrite?: number | null | undefined;
  /**
   * Per call, on top of tokens. In USD.
   * @default null
   */
  request?: number | null | undefined;
}

export const RULES: Rules = {
  requireProgressCheck: {"wire": "require_progress_check", "kind": "boolean"},
  pollWaitS: {"wire": "poll_wait_s", "kind": "number", "low": 0.01, "high": 86400},
  spiralMinRepeats: {"wire": "spiral_min_repeats", "kind": "integer", "low": 2, "high": 1000},
  spiralSimilarity: {"wire": "spiral_similarity", "kind": "number", "low": 0, "high": 1},
  spiralWindow: {"wire": "spiral_window", "kind": "integer", "low": 0, "high": 24},
  groundingWindow: {"wire": "grounding_window", "kind": "integer", "low": 2, "high": 24},
  groundingSimilarity: {"wire": "grounding_similarity", "kind": "number", "low": 0, "high": 1},
  groundingTools: {"wire": "grounding_tools", "kind": "list", "nullable": true},
  parallelDuplicateRatio: {"wire": "parallel_duplicate_ratio", "kind": "number", "low": 0.01, "high": 1},
  parallelWindow: {"wire": "parallel_window", "kind": "integer", "low": 2, "high": 24},
  maxPluginRepeats: {"wire": "max_plugin_repeats", "kind": "integer", "low": 2, "high": 1000},
  maxConsecutiveFails: {"wire": "max_consecutive_fails", "kind": "integer", "low": 1, "high": 1000},
  maxFailRate: {"wire": "max_fail_rate", "kind": "number", "nullable": true, "low": 0, "high": 1},
  failRateWindow: {"wire": "fail_rate_window", "kind": "integer", "low": 2, "high": 24},
  failWindowS: {"wire": "fail_window_s", "kind": "number", "low": 1, "high": 86400},
  stallLimit: {"wire": "stall_limit", "kind": "integer", "low": 2, "high": 1000},
  escalationMaxCycles: {"wire": "escalation_max_cycles", "kind": "integer", "low": 1, "high": 100},
  delegationWindow: {"wire": "delegation_window", "kind": "integer", "low": 2, "high": 100},
  delegationRepetitionThreshold: {"wire": "delegation_repetition_threshold", "kind": "number", "low": 0, "high": 1},
  maxSelectionCycles: {"wire": "max_selection_cycles", "kind": "integer", "low": 1, "high": 100},
  maxProcessCycles: {"wire": "max_process_cycles", "kind": "integer", "low": 1, "high": 100},
  maxDepth: {"wire": "max_depth", "kind": "integer", "low": 0, "high": 1000},
  maxOpenSubagents: {"wire": "max_open_subagents", "kind": "integer", "low": 0, "high": 1000},
  maxIdleSubagents: {"wire": "max_idle_subagents", "kind": "integer", "low": 1, "high": 1000},
  driftGrowthThreshold: {"wire": "drift_growth_threshold", "kind": "number", "low": 1.01, "high": 100},
  driftMinSteps: {"wire": "drift_min_steps", "kind": "integer", "low": 1, "high": 1000},
  costDriftRatio: {"wire": "cost_drift_ratio", "kind": "number", "nullable": true, "low": 1.01, "high": 10000},
  budgetUsd: {"wire": "budget_usd", "kind": "number", "nullable": true, "low": 0, "high": 1000000000000},
  stepBudgetUsd: {"wire": "step_budget_usd", "kind": "number", "nullable": true, "low": 0, "high": 1000000000000},
  dailyBudgetUsd: {"wire": "daily_budget_usd", "kind": "number", "nullable": true, "low": 0, "high": 1000000000000},
  maxTurns: {"wire": "max_turns", "kind": "integer", "nullable": true, "low": 0, "high": 1000000000000},
  maxToolCalls: {"wire": "max_tool_calls", "kind": "integer", "nullable": true, "low": 0, "high": 1000000000000},
  maxUnattendedTurns: {"wire": "max_unattended_turns", "kind": "integer", "low": 1, "high": 1000000000000},
  driftMaxInputChars: {"wire": "drift_max_input_chars", "kind": "integer", "nullable": true, "low": 0, "high": 1000000000000},
  driftMaxTurns: {"wire": "drift_max_turns", "kind": "integer", "nullable": true, "low": 0, "high": 1000000000000},
  maxSessionTokens: {"wire": "max_session_tokens", "kind": "integer", "nullable": true, "low": 0, "high": 1000000000000},
  maxSingleResultTokens: {"wire": "max_single_result_tokens", "kind": "integer", "nullable": true, "low": 0, "high": 1000000000000},
  charsPerToken: {"wire": "chars_per_token", "kind": "number", "low": 0.1, "high": 100},
  mode: {"wire": "mode", "kind": "choice", "choices": ["enforce", "shadow", "off"]},
  preset: {"wire": "preset", "kind": "choice", "choices": ["balanced", "cautious", "strict", "vertex", "vercel", "watsonx", "semantic-kernel"]},
  actions: {"wire": "actions", "kind": "choices", "keys": ["tool_spiral", "grounding_fixation", "parallel_amplification", "plugin_storm", "failure_storm", "no_progress", "escalation_loop", "delegation_loop", "selection_cycle", "process_cycle", "depth_exceeded", "context_drift", "history_drift", "session_drift", "retrieval_budget", "budget_exceeded", "step_limit", "paused"], "choices": ["escalate", "stop", "steer", "log", "off"]},
  tools: {"wire": "tools", "kind": "table", "columns": {"exempt": {"wire": "exempt", "kind": "boolean"}, "polling": {"wire": "polling", "kind": "boolean"}, "priceUsd": {"wire": "price_usd", "kind": "number", "low": 0, "high": 1000000}, "requireProgressCheck": {"wire": "require_progress_check", "kind": "boolean"}, "spiralMinRepeats": {"wire": "spiral_min_repeats", "kind": "integer", "low": 2, "high": 1000}, "spiralSimilarity": {"wire": "spiral_similarity", "kind": "number", "low": 0, "high": 1}, "spiralWindow": {"wire": "spiral_window", "kind": "integer", "low": 0, "high": 24}, "maxPluginRepeats": {"wire": "max_plugin_repeats", "kind": "integer", "low": 2, "high": 1000}, "maxConsecutiveFails": {"wire": "max_consecutive_fails", "kind": "integer", "low": 1, "high": 1000}, "maxFailRate": {"wire": "max_fail_rate", "kind": "number", "nullable": true, "low": 0, "high": 1}, "failRateWindow": {"wire": "fail_rate_window", "kind": "integer", "low": 2, "high": 24}, "failWindowS": {"wire": "fail_window_s", "kind": "number", "low": 1, "high": 86400}, "maxSingleResultTokens": {"wire": "max_single_result_tokens", "kind": "integer", "nullable": true, "low": 0, "high": 1000000000000}}},
  prices: {"wire": "prices", "kind": "table", "columns": {"input": {"wire": "input", "kind": "number", "nullable": true, "low": 0, "high": 1000000}, "output": {"wire": "output", "kind": "number", "nullable": true, "low": 0, "high": 1000000}, "cacheRead": {"wire": "cache_read", "kind": "number", "nullable": true, "low": 0, "high": 1000000}, "cacheWrite": {"wire": "cache_write", "kind": "number", "nullable": true, "low": 0, "high": 1000000}, "request": {"wire": "request", "kind": "number", "nullable": true, "low": 0, "high": 1000000}}},
  acrossTurns: {"wire": "across_turns", "kind": "boolean"},
  onStop: {"wire": "on_stop", "kind": "choice", "choices": ["raise", "answer"]},
  capture: {"wire": "capture", "kind": "choice", "choices": ["text", "none"]},
  captureChars: {"wire": "capture_chars", "kind": "integer", "low": 20, "high": 20000},
  resetTimeoutS: {"wire": "reset_timeout_s", "kind": "number", "low": 0, "high": 86400},
  backoffMultiplier: {"wire": "backoff_multiplier", "kind": "number", "low": 1, "high": 100},
  maxCooldownS: {"wire": "max_cooldown_s", "kind": "number", "low": 0, "high": 86400},
};
