export function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** As it would be typed: in quotes only if it needs them. */
export function shellWord(word: string): string {
  return /^[\w./][\w./@+-]*$/.test(word) ? word : quoted(word);
}
