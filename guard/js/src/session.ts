/** What an agent and its sub-agents share: the server's latest word on their session. */

import { BreakerTripped } from "./errors.js";
import { Fallback } from "./fallback.js";
import type { Settings } from "./options.js";
import type { Answer, Question, Step } from "./protocol.js";
import { Reporter } from "./reporter.js";

export interface ToolUse {
  startedAt: number;
  duration?: number;
  refused?: boolean;
  /** The run's own, which the AI SDK tells only its tools. */
  abortSignal?: AbortSignal;
  /** Its `execute` is on the stack. */
  entered?: boolean;
  /** It only started a sub-agent, whose job and answer are steps already. */
  delegated?: boolean;
}

export class Session {
  readonly settings: Settings;
  /** The stop that stands. */
  trip: BreakerTripped | undefined;
  /** Has any model call been put to the server, through `prepareStep`? */
  gated = false;
  readonly toolNames = new Set<string>();
  /** Calls to wrapped tools that are not reported yet, by call id. */
  readonly toolUses = new Map<string, ToolUse>();
  readonly #reporter: Reporter;
  readonly #fallback: Fallback;
  #toolCallsLeft = Infinity;
  #resultChars: NonNullable<Answer["result_chars"]> = {};

  constructor(settings: Settings) {
    this.settings = settings;
    this.#reporter = new Reporter(settings);
    this.#fallback = new Fallback(settings);
  }

  keep(step: Step): void {
    this.#reporter.keep([step]);
  }

  async ask(question: Question): Promise<Answer> {
    const served = await this.#reporter.ask(question);
    const answer = this.#fallback.answer(question, served, this.trip ?? null);
    const unreported = [...this.toolUses.values()].filter((use) => !use.refused).length;
    this.#toolCallsLeft = answer.trip ? 0 : (answer.tool_calls_left ?? Infinity) - unreported;
    if (question.tools) this.#resultChars = answer.result_chars ?? this.#resultChars;
    if (!answer.trip) {
      this.trip = undefined;
    } else if (answer.trip.detail !== this.trip?.detail) {
      this.trip = new BreakerTripped(answer.trip, this.settings.agentId, this.settings.sessionId);
      await this.#announce(this.trip);
    }
    return answer;
  }

  /** Take one of the tool calls that the server allowed in advance, so that parallel calls need no request. */
  takeToolCall(): boolean {
    return this.#toolCallsLeft-- > 0;
  }

  /** Mark the tool call that is starting a sub-agent, where it is certain which one that is. */
  noteDelegation(): void {
    const running = [...this.toolUses.values()].filter((use) => use.duration === undefined && !use.refused);
    const use = running.find((use) => use.entered) ?? (running.length === 1 ? running[0] : undefined);
    if (use) use.delegated = true;
  }

  resultChars(tool = ""): number {
    return this.#resultChars[Object.hasOwn(this.#resultChars, tool) ? tool : ""] ?? Infinity;
  }

  async #announce(trip: BreakerTripped): Promise<void> {
    try {
      await this.settings.onTrip?.(trip);
    } catch (error) {
      console.warn("[RunGuard] onTrip failed:", error);
    }
  }
}
