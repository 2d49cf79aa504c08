const MOST_SEARCHED_ONE_BY_ONE = 32;
const LONGEST_PREFIX = 3;

/** Tells whether a text holds any of the strings, in a time that does not grow with their number. */
export function holdsAnyOf(strings: readonly string[]): (text: string) => boolean {
  if (strings.length <= MOST_SEARCHED_ONE_BY_ONE || strings.includes(""))
    return (text) => strings.some((string) => text.includes(string));
  const all = new Set(strings);
  const width = strings.reduce((least, { length }) => Math.min(least, length), LONGEST_PREFIX);
  const lengths = new Map<string, Set<number>>();
  for (const string of all) {
    const prefix = string.slice(0, width);
    lengths.set(prefix, (lengths.get(prefix) ?? new Set<number>()).add(string.length));
  }
  return (text) => {
    for (let at = 0; at < text.length; at++) {
      for (const length of lengths.get(text.slice(at, at + width)) ?? []) {
        if (all.has(text.slice(at, at + length))) return true;
      }
    }
    return false;
  };
}

/** The same for whole words. */
export function holdsWordOf(words: readonly string[]): (text: string) => boolean {
  const all = new Set(words);
  return (text) => !!text.match(/[\p{L}\w]+/gu)?.some((word) => all.has(word));
}
