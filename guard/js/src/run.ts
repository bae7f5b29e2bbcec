/** The hooks for one agent in one session. */

import type { Message, Model, StepChanges, StepOptions, StepResult } from "./ai.js";
import { Compaction } from "./compaction.js";
import type { BreakerTripped } from "./errors.js";
import { HeldSteps } from "./held.js";
import { charsIn, openingSteps, userMessage } from "./messages.js";
import { watched } from "./model.js";
import { DEPTH_HEADER, type GuardOptions, PARENT_HEADER, settingsOf } from "./options.js";
import type { Step } from "./protocol.js";
import { Session } from "./session.js";
import { callsIn, modelStep, outcomesIn, replyStep, toolStep } from "./steps.js";
import { clipped } from "./text.js";
import { NO_GATE, secondsSince, wrapTool } from "./tools.js";
import { warnOnce } from "./warn.js";
import { wired } from "./wire.js";

const SHARED =
  "A guard began a new call before its last step was reported. Give each concurrent run its own guard(), " +
  "start sub-agents with run.delegate(), and pass onStepFinish.";

/** Begin a session. Make one for each run or request. */
export function guard(options: GuardOptions = {}): Run {
  const settings = settingsOf(options);
  return new Run(new Session(settings), settings.agentId, settings.depth);
}

export class Run {
  readonly #session: Session;
  readonly #who: { agent: string; depth: number };
  readonly #outermost: boolean;
  readonly #compaction = new Compaction();
  readonly #held = new HeldSteps((step) => this.onStepFinish(step));
  /** Model calls that were let through and are not reported yet, oldest first. */
  readonly #calls: { startedAt: number; input_chars: number }[] = [];
  #finishHooked = false;
  #modelMayRun = true;

  constructor(session: Session, agent: string, depth: number) {
    this.#session = session;
    this.#who = { agent, depth };
    this.#outermost = depth === session.settings.depth;
  }

  get sessionId(): string {
    return this.#session.settings.sessionId;
  }

  /** The stop that stands, if one does. */
  get trip(): BreakerTripped | undefined {
    return this.#session.trip;
  }

  readonly tools = {
    wrap: <T extends object>(tool: T, name?: string): T => wrapTool(this.#session, tool, name),
  };

  /**
   * Wraps the tools and adds the hooks, keeping your own. Give it `generateText`, `streamText` or an agent's class,
   * and use the result in its place; or give it the settings for one of them.
   */
  readonly wire = <T extends object>(target: T): T =>
    wired({ run: this, hold: (step) => this.#hold(step), release: () => this.#held.report() }, target);

  /** Asks whether the model may be called, and adds any steering. Throws `BreakerTripped` when it may not. */
  readonly prepareStep = async <M extends Model, T extends Message>(
    options: StepOptions<M, T>,
  ): Promise<StepChanges<M, T>> => {
    const session = this.#session;
    session.gated = true;
    const steps = this.#held.take().flatMap((step) => this.#account(step).steps);
    steps.push(...(options.stepNumber === 0 ? this.#opening(options.messages) : this.#unreported(options.steps)));
    let messages = this.#compaction.applied(options.messages);
    const call = { ...modelStep(options.model), ...this.#who, input_chars: charsIn(messages) };
    const answer = await session.ask({
      steps,
      next: [call],
      tools: [...session.toolNames],
      may_close: this.#outermost,
    });
    if (answer.trip && !answer.closing) throw Object.assign(session.trip as BreakerTripped, { steps: options.steps });

    if (answer.steer_reason === "context_drift" && session.settings.summarise) {
      await this.#compaction.summarise(options.messages, session.settings.summarise);
      messages = this.#compaction.applied(options.messages);
    }
    const note = answer.closing ?? answer.steer;
    if (note) messages = [...messages, userMessage<T>(note)];
    this.#calls.push({ startedAt: performance.now(), input_chars: call.input_chars });
    return {
      model: watched(options.model, (error) => this.#failed(call, error)),
      ...(messages !== options.messages && { messages }),
      ...(answer.closing && { toolChoice: "none" }),
    };
  };

  /** Reports the step, and waits until the server has it: a serverless function may freeze once the run ends. */
  readonly onStepFinish = async (step: StepResult): Promise<void> => {
    if (!this.#session.gated) warnOnce(NO_GATE);
    this.#finishHooked = true;
    const closed = this.#outermost && !callsIn(step).length;
    const answer = await this.#session.ask({ ...this.#account(step), closed });
    this.#modelMayRun = answer.model_may_run ?? !answer.trip;
  };

  /** A stop condition that ends a stopped run quietly, where `prepareStep` would throw. Check `run.trip` after. */
  readonly stopWhen = async (): Promise<boolean> => {
    await this.#held.report();
    if (this.#modelMayRun) return false;
    // The attempt is what turns a spent cap into a trip.
    if (!this.trip) await this.#session.ask({ next: [{ type: "model", ...this.#who }] });
    return this.trip !== undefined;
  };

  /** Runs `work` as a sub-agent, one level deeper and on this session's budget. */
  readonly delegate = async <R>(agent: string, task: string, work: (sub: Run) => PromiseLike<R> | R): Promise<R> => {
    const session = this.#session;
    session.noteDelegation();
    const { agent: sender, depth } = this.#who;
    const job: Step = { type: "handoff", via: "call", agent: sender, to: agent, depth: depth + 1, text: clipped(task) };
    if ((await session.ask({ next: [job] })).trip) throw session.trip;
    const back: Step = { type: "handoff", via: "return", agent, to: sender, depth, ok: false };
    try {
      const result = await work(new Run(session, agent, depth + 1));
      Object.assign(back, { ok: true, text: clipped((result as { text?: unknown } | undefined)?.text ?? result) });
      return result;
    } finally {
      if (this.#calls.length) session.keep(back);
      else await session.ask({ steps: [back] });
    }
  };

  /** For a request to another service, so that its agent counts as one level deeper than this one. */
  headers(): Record<string, string> {
    return { [DEPTH_HEADER]: String(this.#who.depth + 1), [PARENT_HEADER]: encodeURIComponent(this.sessionId) };
  }

  /** Where only a stop condition can end the loop now, the step's report waits for the next model call's request. */
  async #hold(step: StepResult): Promise<void> {
    const answered = new Set(outcomesIn(step).map((outcome) => outcome.toolCallId));
    const ran = ({ toolCallId = "" }) => {
      const use = this.#session.toolUses.get(toolCallId);
      return answered.has(toolCallId) && use && !use.refused && !use.abortSignal?.aborted;
    };
    const calls = callsIn(step);
    if (!calls.length || !calls.every(ran)) return this.onStepFinish(step);
    this.#finishHooked = true;
    this.#held.add(step);
  }

  #opening(messages: readonly Message[]): Step[] {
    if (this.#calls.length) {
      warnOnce(SHARED);
    }
    // Calls that a person approved have run by now, and are among the messages.
    if (this.#outermost && !this.#calls.length) this.#session.toolUses.clear();
    // A sub-agent's prompt is another agent's message, not a user's turn.
    const steps = openingSteps(messages).filter((step) => step.type !== "user" || this.#outermost);
    return steps.map((step) => (step.type === "user" ? step : { ...step, ...this.#who }));
  }

  /** Without `onStepFinish`, a step is reported when the next begins. */
  #unreported(steps: readonly StepResult[]): Step[] {
    const last = steps.at(-1);
    return last && this.#calls.length && !this.#finishHooked ? this.#account(last).steps : [];
  }

  /** The steps that ran, and the tool calls that were refused. */
  #account(step: StepResult): { steps: Step[]; next: Step[] } {
    const { toolUses } = this.#session;
    const call = this.#calls.shift();
    const steps: Step[] = [];
    const next: Step[] = [];
    let repliedAt = performance.now();
    for (const outcome of outcomesIn(step)) {
      const use = toolUses.get(outcome.toolCallId ?? "");
      toolUses.delete(outcome.toolCallId ?? "");
      repliedAt = Math.min(repliedAt, use?.startedAt ?? Infinity);
      (use?.refused ? next : steps).push({ ...toolStep(outcome, use), ...this.#who });
    }
    const timing = call && {
      admitted: true,
      input_chars: call.input_chars,
      duration: secondsSince(call.startedAt, repliedAt),
    };
    return { steps: [{ ...replyStep(step), ...this.#who, ...timing }, ...steps], next };
  }

  /** A call that was aborted may still be billed, so it gets an estimate; one that failed costs nothing. */
  async #failed(call: Step, error: unknown): Promise<void> {
    const ok = error instanceof Error && error.name === "AbortError";
    const step = { ...call, ok, text: clipped(error), admitted: this.#calls.shift() !== undefined };
    await this.#session.ask({ steps: [step] });
  }
}
