export type { BreakerConfig, PriceConfig, Reason, ToolConfig } from "./config.generated.js";
export { BreakerTripped, ConfigError } from "./errors.js";
export type { GuardOptions } from "./options.js";
export { guard, type Run } from "./run.js";
