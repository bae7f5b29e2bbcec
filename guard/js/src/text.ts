/** Turns whatever an agent passes into text of a bounded size. */

const MOST_CHARS = 100_000;

export function textOf(value: unknown): string {
  if (typeof value === "string") return value;
  if (value instanceof Error) return `${value.name}: ${value.message}`;
  try {
    return JSON.stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item)) ?? "";
  } catch {
    return sketch(value);
  }
}

/** The start and the end of a long text: what changes in a growing log is its end. */
export function clipped(value: unknown): string {
  const text = textOf(value);
  return text.length <= MOST_CHARS ? text : `${text.slice(0, MOST_CHARS / 2)}\n${text.slice(-MOST_CHARS / 2)}`;
}

/** A copy that JSON can hold. */
export function plain(value: unknown): unknown {
  const text = clipped(value);
  try {
    return typeof value === "string" ? text : JSON.parse(text);
  } catch {
    return text;
  }
}

/** For a value with cycles: its top level, so that two such values still differ. */
function sketch(value: unknown): string {
  try {
    const fields = Object.entries(value as object);
    return fields.map(([name, item]) => `${name}: ${typeof item === "object" ? "…" : String(item)}`).join("\n");
  } catch {
    return `<${typeof value}>`;
  }
}
