/** The tests run once for each version of the AI SDK, named by AI_PACKAGE, against the server at RUNGUARD_URL. */

import assert from "node:assert/strict";
import { BreakerTripped, guard } from "runguard-ai";

const name = process.env.AI_PACKAGE ?? "ai";
const mocks = await import(`${name}/test`);
export const ai = await import(name);
const Mock = name === "ai" ? mocks.MockLanguageModelV3 : mocks.MockLanguageModelV4;

/** `script(n)` gives the nth reply, from 1: text, `calls` as [tool, input] pairs, and token counts. */
export function scripted(script, modelId = "gpt-4o") {
  const requests = [];
  const reply = async (request) => {
    requests.push(request);
    const n = requests.length;
    const {
      text,
      calls = [],
      input = 100,
      cached = 0,
    } = request.toolChoice?.type === "none" ? { text: "Closing." } : await script(n);
    const toolCalls = calls.map(([toolName, args], at) => ({
      type: "tool-call",
      toolCallId: `call-${n}-${at}`,
      toolName,
      input: JSON.stringify(args),
    }));
    const end = {
      finishReason: { unified: calls.length ? "tool-calls" : "stop" },
      usage: { inputTokens: { total: input, cacheRead: cached }, outputTokens: { total: 20 } },
    };
    return { text, toolCalls, end };
  };
  const model = new Mock({
    modelId,
    provider: "openai.chat",
    doGenerate: async (request) => {
      const { text, toolCalls, end } = await reply(request);
      return { content: [...(text ? [{ type: "text", text }] : []), ...toolCalls], ...end, warnings: [] };
    },
    doStream: async (request) => {
      const { text, toolCalls, end } = await reply(request);
      const said = text
        ? ["start", "delta", "end"].map((part) => ({ type: `text-${part}`, id: "t", delta: text }))
        : [];
      return { stream: mocks.convertArrayToReadableStream([...said, ...toolCalls, { type: "finish", ...end }]) };
    },
  });
  const steered = () =>
    requests.flatMap((request, at) => (JSON.stringify(request.prompt).includes("[RunGuard]") ? [at + 1] : []));
  return { model, requests, steered };
}

export const toolOf = (execute) => ai.tool({ inputSchema: ai.jsonSchema({ type: "object" }), execute });
export const looping = () => scripted(() => ({ calls: [["search", { query: "Acme revenue" }]] }));
export const nothing = { search: toolOf(async () => "No documents match.") };

/** Words that no other call of this function gives. */
export const fresh = () =>
  Array.from({ length: 8 }, () =>
    Math.random()
      .toString(36)
      .replace(/[^a-z]/g, ""),
  ).join(" ");
export const working = (steps, reply = {}) =>
  scripted((n) => (n < steps ? { calls: [["search", { query: fresh() }]], ...reply } : { text: "Done.", ...reply }));
export const finding = { search: toolOf(async () => fresh()) };

export const settings = (model, tools, more) => ({
  model,
  tools,
  prompt: "What did Acme earn?",
  stopWhen: ai.stepCountIs(40),
  ...more,
});

/** A guard for an agent of its own, so that the server's lists show this test alone. */
export function guarded(options = {}) {
  const agentId = options.agentId ?? `ts-${crypto.randomUUID()}`;
  return Object.assign(guard({ agentId, timeoutMs: 60_000, ...options }), { agentId });
}

export async function tripOf(promise) {
  const error = await promise.then(
    () => assert.fail("the run was not stopped"),
    (thrown) => thrown,
  );
  if (!(error instanceof BreakerTripped)) throw error;
  return error;
}

export async function api(path, method = "GET", body = undefined) {
  const headers = { Authorization: `Bearer ${process.env.RUNGUARD_TOKEN}`, "Content-Type": "application/json" };
  const response = await fetch(`${process.env.RUNGUARD_URL}/api/${path}`, {
    method,
    headers,
    body: JSON.stringify(body),
  });
  assert.ok(response.ok, `${path}: ${response.status}`);
  return response.json();
}

export async function storedStops(run) {
  const { results } = await api(`trips?agent=${run.agentId}`);
  return results.filter((trip) => trip.action === "stop").map((trip) => trip.reason);
}

export const storedSessions = async (run) => (await api(`sessions?agent=${run.agentId}`)).results;
