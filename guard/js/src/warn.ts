const warned = new Set<string>();

/** A process makes a guard for each request, so each warning is given once. */
export function warnOnce(message: string): void {
  if (warned.has(message)) return;
  warned.add(message);
  console.warn(`[RunGuard] ${message}`);
}
