/** Which old row each new row of a hunk stands for. */
import { diffArrays } from "diff";
import { flatMapInTurns } from "../support/turns.ts";
import { type Row, wordsOf } from "./rows.ts";

const LARGEST_PAIRING = 40_000;
const LEAST_LIKENESS = 0.55;
/** Of a longer row, such as a table, the beginning tells enough. */
const MOST_TOKENS = 400;
/** For all the hunks of a file. Past it, a row is compared only with the old ones near its own place. */
const MOST_COMPARED_TOKENS = 2_000_000;
const LEAST_REACH = 2;

export interface Replacement {
  olds: readonly Row[];
  rows: readonly Row[];
}

function traitsOf(row: Row) {
  const text = wordsOf(row.tokens.slice(0, MOST_TOKENS));
  const words: string[] = text.match(/\w+/g) ?? [];
  return { row, words, known: new Set(words), target: /^([^=(]+)[=:]/.exec(text)?.[1] };
}

type Traits = ReturnType<typeof traitsOf>;

function likeness(a: Traits, b: Traits): number {
  const scoreOf = (shared: number): number =>
    (2 * shared) / (a.words.length + b.words.length || 1) + (a.target === b.target ? 0.2 : -0.2);
  const atMost = scoreOf(a.words.filter((word) => b.known.has(word)).length);
  if (atMost < LEAST_LIKENESS) return atMost;
  const parts = diffArrays(a.words, b.words);
  return scoreOf(parts.reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.count), 0));
}

/** The pairs of a hunk that are alike enough, the best first. */
async function candidatesIn({ olds, rows }: Replacement, reach: number) {
  const before = olds.map(traitsOf);
  const scored = await flatMapInTurns(rows.entries(), ([to, row]) => {
    const [now, place] = [traitsOf(row), Math.floor((to * olds.length) / rows.length)];
    const first = Math.max(0, place - reach);
    return before
      .slice(first, place + reach + 1)
      .map((old, index) => ({ row, old: old.row, score: likeness(old, now) - Math.abs(first + index - to) / 1000 }))
      .filter(({ score }) => score >= LEAST_LIKENESS);
  });
  return scored.sort((a, b) => b.score - a.score);
}

/** Pairs each new row with the old one of its hunk that is most like it. */
export async function pairsIn(hunks: readonly Replacement[]): Promise<Map<Row, Row>> {
  const wanted = hunks.filter(({ olds, rows }) => olds.length > 0 && olds.length * rows.length <= LARGEST_PAIRING);
  const size = wanted
    .flatMap(({ olds, rows }) => (rows.length > 0 ? [...olds, ...rows] : []))
    .reduce((sum, { tokens }) => sum + 1 + Math.min(tokens.length, MOST_TOKENS), 1);
  const reach = Math.max(LEAST_REACH, Math.floor(MOST_COMPARED_TOKENS / size));
  const pairs = new Map<Row, Row>();
  const taken = new Set<Row>();
  for (const hunk of wanted) {
    for (const { row, old } of await candidatesIn(hunk, reach)) {
      if (pairs.has(row) || taken.has(old)) continue;
      pairs.set(row, old);
      taken.add(old);
    }
  }
  return pairs;
}
