/** Puts users' text into GitHub's Markdown so that it stays text. */

// Control characters, halves of a character, and the invisible ones that reorder what a reader sees.
const HIDDEN = /(?![\t\n])[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
// GitHub finds mentions, references, addresses, commits and formulas after it has removed backslashes. Only code is safe.
const ACTIVE_WORD = /[@$]|#\d|:\/\/|www\.|gh-\d|:[\w+-]+:|\b(?=\d*[a-f])[0-9a-f]{7,40}\b/i;

export function hasHiddenCharacters(line: string): boolean {
  return line.includes("\n") || line.search(HIDDEN) >= 0;
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}

function oneLine(text: string): string {
  return text.replace(/\s*[\r\n]\s*/g, " ").replace(HIDDEN, "\ufffd");
}

function backticksAround(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}

export function code(text: string): string {
  const line = shorten(oneLine(text).trim(), 300) || " ";
  const ticks = backticksAround(line, 1);
  const padding = line.startsWith("`") || line.endsWith("`") ? " " : "";
  return ticks + padding + line + padding + ticks;
}

/** One line of plain text, in which backticks mark code. */
export function prose(text: string, length = 600): string {
  const pieces: { text: string; isCode: boolean }[] = [];
  for (const [whole, quoted] of shorten(oneLine(text).trim(), length).matchAll(/`([^`]+)`|[^\s`]+|[\s`]/g)) {
    const isCode = quoted !== undefined || ACTIVE_WORD.test(whole);
    const last = pieces.at(-1);
    // Two code spans that touch would read as one with a longer fence.
    if (last?.isCode === isCode) last.text += quoted ?? whole;
    else pieces.push({ text: quoted ?? whole, isCode });
  }
  return pieces
    .map((piece) => (piece.isCode ? code(piece.text) : piece.text.replace(/[\\`*_[\]<>&~|#]/g, "\\$&")))
    .join("")
    .replace(/^(\d*)([-+=.)])/, "$1\\$2");
}

export function fenced(language: string, lines: readonly string[]): string {
  const shown = lines.map((line) => line.replace(HIDDEN, "\ufffd"));
  const fence = backticksAround(shown.join("\n"), 3);
  return [fence + language, ...shown, fence].join("\n");
}

/** `title` must be our own text: Markdown does not apply inside it. */
export function folded(title: string, body: string): string {
  return `<details><summary>${title}</summary>\n\n${body}\n\n</details>`;
}

export function paragraphs(...blocks: (string | false | undefined)[]): string {
  return blocks.filter(Boolean).join("\n\n");
}

/** As many items as fit in `room` bytes, then how many did not. */
export function bullets(items: readonly string[], room: number): string {
  const lines: string[] = [];
  let left = room;
  for (const item of items) {
    left -= Buffer.byteLength(item) + 3;
    if (left < 0) break;
    lines.push(`- ${item}`);
  }
  if (lines.length < items.length) lines.push(`- and ${items.length - lines.length} more`);
  return lines.join("\n");
}
