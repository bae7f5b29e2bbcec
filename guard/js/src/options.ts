import { type BreakerConfig, NAME_CHARS, RULES } from "./config.generated.js";
import { checked, entriesOf } from "./config.js";
import { type BreakerTripped, ConfigError } from "./errors.js";

type IncomingHeaders = { get(name: string): string | null } | Readonly<Record<string, string | string[] | undefined>>;

export interface GuardOptions {
  /** The agent's name on the dashboard. Defaults to `RUNGUARD_AGENT`. */
  agentId?: string | undefined;
  config?: BreakerConfig | undefined;
  /** Guards with the same id share one session, in any process. Defaults to a new one. */
  sessionId?: string | undefined;
  labels?: Readonly<Record<string, string>> | undefined;
  /** Defaults to `RUNGUARD_URL`. */
  url?: string | undefined;
  /** Defaults to `RUNGUARD_API_KEY`. */
  apiKey?: string | undefined;
  /** The incoming request's headers, where another service's agent may have sent its depth and session. */
  headers?: IncomingHeaders | undefined;
  /** Called once for each stop. What it throws is ignored. */
  onTrip?: ((trip: BreakerTripped) => unknown) | undefined;
  /** Given the conversation when the prompt compounds; its summary takes the conversation's place. */
  summarise?: ((conversation: string) => string | PromiseLike<string>) | undefined;
  /** How long to wait for the server. Defaults to 2,000. */
  timeoutMs?: number | undefined;
  /** Model calls that may run in a row while the server cannot be reached. Defaults to 50. */
  offlineMaxSteps?: number | undefined;
  /** Stop the run when the server cannot be reached. */
  failClosed?: boolean | undefined;
  /** For the requests to the server. By default Node uses its own HTTP client, and other runtimes the global one. */
  fetch?: typeof fetch | undefined;
}

export const DEPTH_HEADER = "X-RG-Agent-Depth";
export const PARENT_HEADER = "X-RG-Parent-Session";

const NAMES = Object.keys({
  agentId: 0,
  config: 0,
  sessionId: 0,
  labels: 0,
  url: 0,
  apiKey: 0,
  headers: 0,
  onTrip: 0,
  summarise: 0,
  timeoutMs: 0,
  offlineMaxSteps: 0,
  failClosed: 0,
  fetch: 0,
} satisfies Record<keyof GuardOptions, 0>);

export type Settings = ReturnType<typeof settingsOf>;

/** The options, checked and with their defaults. */
export function settingsOf(options: GuardOptions) {
  entriesOf(options, "options", NAMES);
  const environment = (globalThis as { process?: { env?: Record<string, string | undefined> } }).process?.env ?? {};
  const { config = {}, timeoutMs = 2000, offlineMaxSteps = 50 } = options;
  const agentId = options.agentId ?? environment.RUNGUARD_AGENT;
  const url = (options.url ?? environment.RUNGUARD_URL)?.trim().replace(/\/+$/, "");
  const apiKey = (options.apiKey ?? environment.RUNGUARD_API_KEY ?? "").trim();
  if (!agentId) throw new ConfigError("agentId", "name the agent, or set RUNGUARD_AGENT");
  if (url && !/^https?:\/\/./.test(url)) throw new ConfigError("url", `must look like http://host:port, not "${url}"`);
  if (url && !/^[!-~]+$/.test(apiKey)) throw new ConfigError("apiKey", "pass an agent key, or set RUNGUARD_API_KEY");
  const sessionId = String(options.sessionId || crypto.randomUUID());
  for (const [field, name] of Object.entries({ agentId, sessionId })) {
    if (name.length > NAME_CHARS) throw new ConfigError(field, `must be at most ${NAME_CHARS} characters long`);
  }
  const limits = { timeoutMs, offlineMaxSteps };
  checked(
    limits,
    {
      timeoutMs: { wire: "", kind: "integer", low: 1, high: 2 ** 31 - 1 },
      offlineMaxSteps: { wire: "", kind: "integer", low: 0 },
    },
    "options",
  );
  const depth = header(options.headers, DEPTH_HEADER) ?? "";
  return {
    ...options,
    ...limits,
    agentId,
    url,
    apiKey,
    config,
    wireConfig: checked(config, RULES),
    labels: Object.fromEntries(entriesOf(options.labels ?? {}, "labels").map(([name, value]) => [name, String(value)])),
    sessionId,
    depth: /^\d{1,9}$/.test(depth) ? Number(depth) : 0,
    parent: header(options.headers, PARENT_HEADER),
  };
}

function header(headers: IncomingHeaders | undefined, name: string): string | undefined {
  if (typeof headers?.get === "function") return headers.get(name) ?? undefined;
  const found = Object.entries(headers ?? {}).find(([key]) => key.toLowerCase() === name.toLowerCase());
  return found?.[1] === undefined ? undefined : String(found[1]);
}
