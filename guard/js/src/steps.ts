/** Turns the AI SDK's account of a step into RunGuard's steps. */

import type { Model, Part, StepResult } from "./ai.js";
import type { Step } from "./protocol.js";
import type { ToolUse } from "./session.js";
import { clipped, plain } from "./text.js";

export function modelStep(model: Model | undefined): Step {
  if (typeof model !== "object") return { type: "model", model };
  // The AI SDK names providers as "openai.chat" or "google.vertex.chat".
  return { type: "model", model: model.modelId, provider: model.provider.split(".")[0] };
}

export function replyStep({ model, response, usage, text, finishReason }: StepResult): Step {
  return {
    ...modelStep(model ?? response?.modelId),
    text: clipped(text),
    ok: finishReason !== "error",
    input_tokens: usage.inputTokens,
    output_tokens: usage.outputTokens,
    cache_read_tokens: usage.inputTokenDetails?.cacheReadTokens,
    cache_write_tokens: usage.inputTokenDetails?.cacheWriteTokens,
  };
}

export function callsIn(step: StepResult): Part[] {
  return step.content.filter((part) => part.type === "tool-call");
}

/** The content also has the calls that reach no wrapper: those with invalid input, and the provider's own tools. */
export function outcomesIn(step: StepResult): Part[] {
  return step.content.filter((part) => part.type === "tool-result" || part.type === "tool-error");
}

export function toolStep(outcome: Part, use: ToolUse | undefined): Step {
  const ok = outcome.type === "tool-result";
  return {
    type: "tool",
    name: outcome.toolName || "unknown",
    call_id: outcome.toolCallId,
    args: plain(outcome.input),
    result: clipped(ok ? outcome.output : outcome.error),
    ok,
    duration: use?.duration,
    delegated: use?.delegated,
  };
}
