/** Checks a config against the generated rules, and renames its fields for the server. */

import { ConfigError } from "./errors.js";
import { nearest } from "./nearest.js";

export interface Rule {
  wire: string;
  kind: "boolean" | "integer" | "number" | "string" | "list" | "choice" | "choices" | "table";
  nullable?: boolean;
  low?: number;
  high?: number;
  keys?: readonly string[];
  choices?: readonly string[];
  columns?: Rules;
}
export type Rules = Readonly<Record<string, Rule>>;

export function checked(values: unknown, rules: Rules, path = "config"): Record<string, unknown> {
  const given = entriesOf(values, path, Object.keys(rules));
  return Object.fromEntries(
    given.map(([name, value]) => {
      const rule = rules[name] as Rule;
      return [rule.wire, checkedValue(value, rule, `${path}.${name}`)];
    }),
  );
}

/** An object's defined entries. With `known`, any other key is an error that names the nearest. */
export function entriesOf(values: unknown, path: string, known?: readonly string[]): [string, unknown][] {
  if (typeof values !== "object" || values === null || Array.isArray(values)) {
    throw new ConfigError(path, "must be an object");
  }
  for (const name of Object.keys(values)) {
    if (known && !known.includes(name)) {
      throw new ConfigError(`${path}.${name}`, `no such field; did you mean ${nearest(name, known)}?`);
    }
  }
  return Object.entries(values).filter(([, value]) => value !== undefined);
}

function checkedValue(value: unknown, rule: Rule, path: string): unknown {
  const { kind, columns } = rule;
  if (kind === "table" || kind === "choices") {
    return Object.fromEntries(
      entriesOf(value, path, rule.keys).map(([key, row]) => [
        key,
        columns
          ? checked(row, columns, `${path}.${key}`)
          : checkedValue(row, { ...rule, kind: "choice" }, `${path}.${key}`),
      ]),
    );
  }
  const expected = value === null && rule.nullable ? undefined : expectation(value, rule);
  if (expected) {
    throw new ConfigError(path, `must be ${expected}, not ${typeof value === "string" ? `"${value}"` : String(value)}`);
  }
  return value;
}

/** What the value should have been, if it is not. */
function expectation(
  value: unknown,
  { kind, choices = [], low = -Infinity, high = Infinity }: Rule,
): string | undefined {
  if (kind === "choice") return choices.includes(value as string) ? undefined : `one of ${choices.join(", ")}`;
  if (kind === "list") {
    return Array.isArray(value) && value.every((item) => typeof item === "string") ? undefined : "a list of strings";
  }
  if (kind === "boolean" || kind === "string") return typeof value === kind ? undefined : `a ${kind}`;
  if (kind === "integer" && !Number.isInteger(value)) return "a whole number";
  if (typeof value !== "number" || !Number.isFinite(value)) return "a finite number";
  if (value < low) return `at least ${low}`;
  return value > high ? `at most ${high}` : undefined;
}
