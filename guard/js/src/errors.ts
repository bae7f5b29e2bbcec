import type { Reason } from "./config.generated.js";
import type { Trip } from "./protocol.js";

/** RunGuard stopped the run. */
export class BreakerTripped extends Error {
  override readonly name = "BreakerTripped";
  readonly reason: Reason;
  readonly detail: string;
  /** The config field whose limit was crossed, as the dashboard names it. */
  readonly field: string;
  readonly agentId: string;
  readonly sessionId: string;
  /** The partial work: the AI SDK's steps that had finished. */
  steps: readonly unknown[] = [];

  constructor(trip: Trip, agentId: string, sessionId: string) {
    super(`RunGuard stopped ${agentId} (${trip.reason}): ${trip.detail}`);
    this.reason = trip.reason;
    this.detail = trip.detail;
    this.field = trip.field;
    this.agentId = agentId;
    this.sessionId = sessionId;
  }
}

/** An option or a config field that cannot be used. */
export class ConfigError extends Error {
  override readonly name = "ConfigError";
  readonly field: string;

  constructor(field: string, problem: string) {
    super(`${field}: ${problem}`);
    this.field = field;
  }
}
