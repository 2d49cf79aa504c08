const CONTROLS = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

const codeOf = (character: string, digits: number): string =>
  character.charCodeAt(0).toString(16).padStart(digits, "0");

/**
 * One line that cannot drive a terminal or a log. Control characters and direction overrides become escapes, and so
 * does what GitHub's runner obeys: `::` after any indentation, and `##[` anywhere.
 */
export function printable(text: string): string {
  return text
    .replace(CONTROLS, (each) =>
      each === "\t" ? each : each > "\xff" ? `\\u${codeOf(each, 4)}` : `\\x${codeOf(each, 2)}`,
    )
    .replace(/^(\s*)::/, "$1\\x3a:")
    .replaceAll("##[", "## [");
}

/** For text whose line breaks are our own. */
export function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n");
}

/** JSON that is as safe to print, and still parses to the same value. */
export function printableJson(value: unknown): string {
  const json = JSON.stringify(value, null, 2).replace(CONTROLS, (each) =>
    each === "\n" ? each : `\\u${codeOf(each, 4)}`,
  );
  return `${json.replaceAll("##[", "##\\u005b")}\n`;
}
