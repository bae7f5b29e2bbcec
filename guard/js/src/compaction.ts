/** Replaces a compounding history with the user's summary of it. */

import type { Message } from "./ai.js";
import { STEERING_PREFIX } from "./config.generated.js";
import { textIn, userMessage } from "./messages.js";
import type { GuardOptions } from "./options.js";

export class Compaction {
  #summary: { text: string; last: Message | undefined } | undefined;

  /** Cuts only before a model call, where no tool call is unanswered. */
  async summarise(messages: readonly Message[], summarise: NonNullable<GuardOptions["summarise"]>): Promise<void> {
    const history = this.applied([...messages]).slice(keptOf(messages));
    try {
      const text = await summarise(history.map((message) => `${message.role}: ${textIn(message)}`).join("\n"));
      this.#summary = { text: `${STEERING_PREFIX} The conversation so far: ${text}`, last: messages.at(-1) };
    } catch (error) {
      console.warn("[RunGuard] summarise failed:", error);
    }
  }

  /** Version 6 forgets a step's messages at the next, so the summary goes in for as long as the old ones come. */
  applied<T extends Message>(messages: T[]): T[] {
    const covered = this.#summary ? messages.indexOf(this.#summary.last as T) + 1 : 0;
    if (!this.#summary || !covered) return messages;
    return [...messages.slice(0, keptOf(messages)), userMessage<T>(this.#summary.text), ...messages.slice(covered)];
  }
}

/** The instructions and the first request stay as they are. */
function keptOf(messages: readonly Message[]): number {
  return messages.findIndex((message) => message.role === "user") + 1;
}
