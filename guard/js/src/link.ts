/** HTTP to the server. After a failure no guard in the process waits for it, until a growing pause has passed. */

import { request } from "#request";
import { ConfigError } from "./errors.js";
import { PARENT_HEADER, type Settings } from "./options.js";
import type { Answer } from "./protocol.js";
import { warnOnce } from "./warn.js";

const FIRST_PAUSE_MS = 5_000;
const LONGEST_PAUSE_MS = 60_000;
const CLOSED_PAUSE_MS = 1_000;

const outages = new Map<string, { since: number; pauseMs: number }>();

/** The server's answer; "refused" for a body that it will never take; undefined when it cannot be reached. */
export async function post(settings: Settings, body: string): Promise<Answer | "refused" | undefined> {
  if (!settings.url) {
    warnOnce("No server is set (RUNGUARD_URL), so loops and budgets go unchecked. Only the local step cap holds.");
    return undefined;
  }
  const server = `${settings.url} ${settings.apiKey}`;
  const outage = outages.get(server);
  if (outage) {
    // Each moment of the pause stops runs that fail closed, so they ask again sooner.
    if (Date.now() - outage.since < (settings.failClosed ? CLOSED_PAUSE_MS : outage.pauseMs)) return undefined;
    outage.since = Date.now(); // one request probes for all
  }
  try {
    const answer = await answerTo(settings, body);
    outages.delete(server);
    return answer;
  } catch (error) {
    if (error instanceof ConfigError) throw error;
    const pauseMs = outage ? Math.min(outage.pauseMs * 2, LONGEST_PAUSE_MS) : FIRST_PAUSE_MS;
    if (!outages.has(server)) {
      const outcome = settings.failClosed ? "Runs are stopped" : "Runs go on under the local step cap";
      console.warn(`[RunGuard] Cannot use ${settings.url}: ${causeOf(error)}. ${outcome} until it answers.`);
    }
    outages.set(server, { since: Date.now(), pauseMs });
    return undefined;
  }
}

async function answerTo(settings: Settings, body: string): Promise<Answer | "refused"> {
  const signal = AbortSignal.timeout(settings.timeoutMs);
  const headers = {
    "Content-Type": "application/json",
    "X-RunGuard-Key": settings.apiKey,
    ...(settings.parent && { [PARENT_HEADER]: settings.parent }),
  };
  const send = () => request(`${settings.url}/v1/steps`, { headers, body, signal }, settings.fetch);
  // A kept-alive connection may have closed meanwhile. The request's id makes a second try safe.
  const { status, text } = await send().catch((error) => (signal.aborted ? Promise.reject(error) : send()));
  if (status === 400 || status === 413) {
    const { field, detail } = parsed(text);
    if (typeof field === "string") throw new ConfigError("config", `the server says: ${detail}`);
    warnOnce(`The server refused a report with status ${status}: ${text.slice(0, 200)}`);
    return "refused";
  }
  if (status === 401 || status === 403) throw new Error("it refused the agent key");
  if (status !== 200) throw new Error(`it answered ${status}`);
  const answer = parsed(text);
  if (!("trip" in answer)) throw new Error("it does not answer as RunGuard does");
  return answer as unknown as Answer;
}

function parsed(text: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    return {};
  }
}

function causeOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error && error.cause.message ? error.cause.message : error.message;
}
