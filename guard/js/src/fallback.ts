/** What decides while the server cannot be reached: plain counts, and nothing about loops or money. */

import type { Settings } from "./options.js";
import type { Answer, Question, Trip } from "./protocol.js";

export class Fallback {
  readonly #settings: Settings;
  #mode: Answer["mode"];
  #modelCalls = 0;
  #toolCalls = 0;
  #unseenCalls = 0;

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#mode = settings.config.mode;
  }

  /** Count what the server was told, or would have been, and answer in its place where it did not. */
  answer({ steps = [], next = [] }: Question, served: Answer | undefined, standing: Trip | null): Answer {
    this.#toolCalls += steps.filter((step) => step.type === "tool").length;
    const userSpoke = steps.some((step) => step.type === "user");
    if (served || userSpoke) this.#unseenCalls = 0;
    this.#mode = served?.mode ?? this.#mode;
    const answer = served ?? this.#own(next[0]?.type, next[0]?.depth ?? 0, userSpoke ? null : standing);
    if (next[0]?.type === "model" && !answer.trip) {
      this.#modelCalls += 1;
      this.#unseenCalls += served ? 0 : 1;
    }
    return answer;
  }

  #own(next: string | undefined, depth: number, standing: Trip | null): Answer {
    const { config, failClosed, offlineMaxSteps } = this.#settings;
    const stop = (reason: Trip["reason"], field: string, detail: string) => ({ trip: { reason, field, detail } });
    const limit = (field: string, detail: string) => stop("step_limit", field, detail);
    if (standing) return { trip: standing };
    if (next && failClosed) return stop("paused", "failClosed", "The server cannot be reached.");
    if (this.#mode === "shadow" || this.#mode === "off") return { trip: null };
    const toolCallsLeft = Math.max(0, (config.maxToolCalls ?? Infinity) - this.#toolCalls);
    if (next === "tool" && !toolCallsLeft) {
      return limit("max_tool_calls", `The session has used its ${config.maxToolCalls} tool calls.`);
    }
    if (next === "model" && this.#modelCalls >= (config.maxTurns ?? Infinity)) {
      return limit("max_turns", `The session has used its ${config.maxTurns} model calls.`);
    }
    if (next === "model" && this.#unseenCalls >= offlineMaxSteps) {
      return limit("offlineMaxSteps", `${offlineMaxSteps} model calls ran while the server could not be reached.`);
    }
    if (next === "handoff" && depth > (config.maxDepth ?? Infinity)) {
      return stop("depth_exceeded", "max_depth", `A sub-agent would run ${depth} levels deep.`);
    }
    return { trip: null, tool_calls_left: toolCallsLeft };
  }
}
