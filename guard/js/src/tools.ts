/** Wraps a tool so that it obeys the session: refused once it may not run, and its result cut where configured. */

import type { Message } from "./ai.js";
import type { Session, ToolUse } from "./session.js";
import { warnOnce } from "./warn.js";

export const NO_GATE =
  "This run cannot be steered or stopped: the AI SDK swallows errors from tools and from onStepFinish. " +
  "Pass `prepareStep: run.prepareStep`, or use `run.wire(...)`.";

type CallOptions = { toolCallId?: string; messages?: readonly Message[]; abortSignal?: AbortSignal };
type Execute = (input: unknown, options?: CallOptions) => unknown;

const unwrapped = new WeakMap<Execute, Execute>();

/** The AI SDK does not tell a tool its name, so a limit set for one tool needs `name`. */
export function wrapTool<T extends object>(session: Session, tool: T, name?: string): T {
  const given = (tool as { execute?: Execute }).execute;
  if (typeof given !== "function") return tool;
  const original = unwrapped.get(given) ?? given;
  if (name) session.toolNames.add(name);

  // Not async: a tool that streams returns its iterable at once.
  const execute: Execute = (input, options) => {
    // A call that a person approved runs before the first `prepareStep`.
    if (!session.gated && options?.messages?.at(-1)?.role !== "tool") warnOnce(NO_GATE);
    const use: ToolUse = {
      startedAt: performance.now(),
      refused: !session.takeToolCall(),
      abortSignal: options?.abortSignal,
    };
    session.toolUses.set(options?.toolCallId ?? "", use);
    if (use.refused) throw session.trip ?? new Error("RunGuard refused this call: the session has reached a limit.");
    const cut = (result: unknown) => truncated(result, session.resultChars(name));
    let result: unknown;
    try {
      use.entered = true;
      result = original.call(tool, input, options);
    } catch (error) {
      result = Promise.reject(error);
    } finally {
      use.entered = false;
    }
    if (Symbol.asyncIterator in Object(result)) return result;
    return Promise.resolve(result)
      .then(cut)
      .finally(() => {
        use.duration = secondsSince(use.startedAt);
      });
  };
  unwrapped.set(execute, original);
  return { ...tool, execute };
}

export function secondsSince(start: number, end = performance.now()): number {
  return Math.round(end - start) / 1000;
}

function truncated(result: unknown, chars: number): unknown {
  if (typeof result !== "string" || result.length <= chars) return result;
  const start = result.slice(0, chars).replace(/[\ud800-\udbff]$/, "");
  return `${start}\n[truncated by RunGuard: ${(result.length - start.length).toLocaleString("en")} more characters]`;
}
