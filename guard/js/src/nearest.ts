/** The candidate that shares the most pairs of letters with the word. */
export function nearest(word: string, candidates: readonly string[]): string | undefined {
  const own = pairs(word);
  const likeness = (candidate: string) => {
    const other = pairs(candidate);
    return [...other].filter((pair) => own.has(pair)).length / (own.size + other.size);
  };
  return [...candidates].sort((a, b) => likeness(b) - likeness(a))[0];
}

function pairs(word: string): Set<string> {
  const letters = ` ${word.toLowerCase().replaceAll("_", "")} `;
  return new Set(Array.from({ length: letters.length - 1 }, (_, at) => letters.slice(at, at + 2)));
}
