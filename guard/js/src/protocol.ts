/** The body and the answer of `POST /v1/steps`. */

import type { Reason } from "./config.generated.js";

export interface Step {
  type: "user" | "model" | "tool" | "handoff";
  agent?: string;
  depth?: number;
  duration?: number;
  text?: string;
  ok?: boolean;
  model?: string;
  provider?: string;
  input_tokens?: number;
  output_tokens?: number;
  cache_read_tokens?: number;
  cache_write_tokens?: number;
  input_chars?: number;
  name?: string;
  args?: unknown;
  result?: string;
  call_id?: string;
  to?: string;
  via?: "call" | "return";
  /** An earlier request let it through, as one of its `next`. */
  admitted?: boolean;
  /** A tool call that the handoffs to and from a sub-agent stand for. It only counts towards the caps. */
  delegated?: boolean;
}

export interface Question {
  steps?: Step[];
  next?: Step[];
  /** The tools whose `result_chars` are wanted. */
  tools?: string[];
  may_close?: boolean;
  closed?: boolean;
}

export interface Trip {
  reason: Reason;
  detail: string;
  field: string;
}

export interface Answer {
  trip: Trip | null;
  steer?: string | null;
  steer_reason?: Reason | null;
  closing?: string | null;
  mode?: "enforce" | "shadow" | "off";
  model_may_run?: boolean;
  tool_calls_left?: number | null;
  /** By tool name; "" stands for any other tool. */
  result_chars?: Record<string, number | null>;
}
