/** Reads the conversation that a step is about to send. */

import type { Message, Part } from "./ai.js";
import { STEERING_PREFIX } from "./config.generated.js";
import type { Step } from "./protocol.js";
import { clipped, plain, textOf } from "./text.js";

const sizes = new WeakMap<Message, number>();

export function textIn(message: Message): string {
  if (typeof message.content === "string") return message.content;
  return message.content.map((part) => part.text ?? textOf(part.input ?? outputOf(part).value)).join("\n");
}

export function charsIn(messages: readonly Message[]): number {
  let chars = 0;
  for (const message of messages) {
    const size = sizes.get(message) ?? textIn(message).length;
    sizes.set(message, size);
    chars += size;
  }
  return chars;
}

/**
 * What a call's messages add after the model's last reply: a user's turn, and results of tools that ran elsewhere,
 * such as in a browser. The server drops those that it has heard of, by their ids.
 */
export function openingSteps(messages: readonly Message[]): Step[] {
  const reply = messages.findLastIndex((message) => message.role === "assistant");
  const calls = partsOf(messages[reply]).filter((part) => part.type === "tool-call");
  return messages.slice(reply + 1).flatMap((message): Step[] => {
    if (message.role === "user") {
      const text = clipped(textIn(message));
      return text.startsWith(STEERING_PREFIX) ? [] : [{ type: "user", text }];
    }
    return partsOf(message)
      .filter((part) => part.type === "tool-result")
      .map((part) => ({
        type: "tool",
        name: part.toolName,
        call_id: part.toolCallId,
        args: plain(calls.find((call) => call.toolCallId === part.toolCallId)?.input),
        result: clipped(outputOf(part).value),
        ok: !/^error|denied$/.test(outputOf(part).type ?? ""),
      }));
  });
}

export function userMessage<T extends Message>(text: string): T {
  return { role: "user", content: text } as T;
}

function partsOf(message: Message | undefined): readonly Part[] {
  return typeof message?.content === "object" ? message.content : [];
}

function outputOf(part: Part): { type?: string; value?: unknown } {
  return part.output ?? {};
}
