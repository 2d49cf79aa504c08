import { diffArrays } from "diff";

/** A line that stayed: its index before and after. */
export type Match = [number, number];

/** The search takes the square of this in time. Past it, what is left between the common ends counts as rewritten. */
const MOST_DIFFERENCES = 2000;

interface Line {
  text: string;
  index: number;
}

const comparator = (a: Line, b: Line): boolean => a.text === b.text;

function commonLines(before: readonly Line[], after: readonly Line[]): Match[] {
  // A line that only one side has cannot match, and leaving it out makes a rewrite cheap.
  const sharedWith = (lines: readonly Line[], others: readonly Line[]): Line[] => {
    const texts = new Set(others.map(({ text }) => text));
    return lines.filter(({ text }) => texts.has(text));
  };
  const [old, fresh] = [sharedWith(before, after), sharedWith(after, before)];
  const matches: Match[] = [];
  let [left, right] = [0, 0];
  for (const part of diffArrays(old, fresh, { comparator, maxEditLength: MOST_DIFFERENCES }) ?? []) {
    for (let step = 0; !part.added && !part.removed && step < part.count; step++) {
      matches.push([old[left + step]?.index ?? 0, fresh[right + step]?.index ?? 0]);
    }
    if (!part.added) left += part.count;
    if (!part.removed) right += part.count;
  }
  return matches;
}

/** How many items two lists share at their start, and then at their end. */
export function commonEnds<T>(before: readonly T[], after: readonly T[], isSame: (a: T, b: T) => boolean) {
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && isSame(before[head] as T, after[head] as T)) head++;
  while (head + tail < shorter && isSame(before.at(-1 - tail) as T, after.at(-1 - tail) as T)) tail++;
  return { head, tail };
}

/** Between the common ends, only the `sought` lines are matched. */
function matchesBetween(before: readonly Line[], after: readonly Line[], sought: (line: Line) => boolean): Match[] {
  const shorter = Math.min(before.length, after.length);
  const { head, tail } = commonEnds(before, after, comparator);
  const paired = (old: readonly Line[], fresh: readonly Line[]): Match[] =>
    old.map(({ index }, position) => [index, fresh[position]?.index ?? 0]);
  return [
    ...paired(before.slice(0, head), after),
    ...(head + tail < shorter
      ? commonLines(
          before.slice(head, before.length - tail).filter(sought),
          after.slice(head, after.length - tail).filter(sought),
        )
      : []),
    ...paired(before.slice(before.length - tail), after.slice(after.length - tail)),
  ];
}

/**
 * The lines that stayed, in order. Lines with text are matched first and blank ones only between those, since a
 * notebook's view is mostly blank and its blanks would otherwise outvote the code.
 */
export function matchLines(beforeTexts: readonly string[], afterTexts: readonly string[]): Match[] {
  const numbered = (texts: readonly string[]): Line[] => texts.map((text, index) => ({ text, index }));
  const [before, after] = [numbered(beforeTexts), numbered(afterTexts)];
  const hasText = ({ text }: Line): boolean => text !== "";
  const anchors = matchesBetween(before.filter(hasText), after.filter(hasText), hasText);
  const end: Match = [before.length, after.length];
  return [...anchors, end].flatMap((anchor, position) => {
    const [left, right] = anchors[position - 1] ?? [-1, -1];
    const [old, fresh] = [before.slice(left + 1, anchor[0]), after.slice(right + 1, anchor[1])];
    const blanks = old.length > 0 && fresh.length > 0 ? matchesBetween(old, fresh, (line) => !hasText(line)) : [];
    return anchor === end ? blanks : [...blanks, anchor];
  });
}
