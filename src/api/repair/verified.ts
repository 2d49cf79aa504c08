import type { Tree } from "../../change/tree.ts";
import type { Edit } from "../../finding/finding.ts";
import { applySplices } from "../../source/edits.ts";
import { editsBetween, hunksBetween } from "../../source/hunks.ts";
import type { Patch } from "../fault.ts";
import { introduced } from "../introduced.ts";
import type { Judge, Verdict } from "../judge.ts";
import { baseValuesOf } from "./base-values.ts";

const MOST_STEPS = 12;
const MOST_CANDIDATES = 6;

/** A file of the head tree with all its verdicts, and the tree before the change. */
export interface Judged {
  judge: Judge;
  path: string;
  verdicts: Verdict[];
  base: Tree;
}

/** Patched files by path. */
type Texts = ReadonlyMap<string, string>;

interface Attempt {
  texts: Texts;
  /** The faults that are still to be mended, and those that the patches brought. */
  pending: Verdict[];
}

/** Applies patches that do not touch; an import that several need is added once. */
async function applied(tree: Tree, texts: Texts, patches: readonly Required<Patch[number]>[][]): Promise<Texts> {
  const all: Required<Patch[number]>[] = [];
  for (const patch of patches) {
    const fresh = patch.filter((one) => !all.some((other) => JSON.stringify(one) === JSON.stringify(other)));
    const touches = fresh.some((one) =>
      all.some(({ path, start, end }) => path === one.path && start < one.end && one.start < end),
    );
    if (!touches) all.push(...fresh);
  }
  // Of two splices at one offset the later is applied last, so an insertion goes in front of a replacement.
  all.sort((a, b) => b.end - a.end);
  const result = new Map(texts);
  for (const path of new Set(all.map((splice) => splice.path))) {
    const splices = all.filter((splice) => splice.path === path);
    result.set(path, applySplices(texts.get(path) ?? (await tree.text(path)) ?? "", splices));
  }
  return result;
}

async function editsOf(tree: Tree, texts: Texts): Promise<Edit[]> {
  const edits = [...texts].map(async ([path, text]) => editsBetween(path, (await tree.text(path)) ?? "", text));
  return (await Promise.all(edits)).flat();
}

/** What the patched files have that should not be there; nothing if one no longer parses. */
async function remaining(start: Judged, wanted: readonly Verdict[], texts: Texts): Promise<Verdict[] | undefined> {
  const { judge } = start;
  const patched = judge.over(texts);
  const found: Verdict[] = [];
  for (const path of new Set([start.path, ...texts.keys()])) {
    const [before, after] = [await judge.project.file(path), await patched.project.file(path)];
    if (!before || !after) return undefined;
    const tolerated =
      path === start.path ? start.verdicts.filter((each) => !wanted.includes(each)) : await judge.judge(before);
    found.push(...introduced(tolerated, await patched.judge(after), hunksBetween(before.text, after.text)));
  }
  // A patch for the version in use need not also suit the far end of a range.
  const mindsRange = wanted.some(({ reason }) => reason);
  return found.filter(({ severity, reason }) => severity !== "note" && (mindsRange || !reason));
}

/** Patches the first pending fault and its repeats, with the first candidate that leaves fewer. */
async function step(
  start: Judged,
  wanted: readonly Verdict[],
  { texts, pending }: Attempt,
): Promise<Attempt | undefined> {
  const first = pending[0]?.fault;
  const repeats = pending.map(({ fault }) => fault).filter(({ subject }) => subject === first?.subject);
  const base = await baseValuesOf(
    start.base,
    repeats.flatMap(({ origins }) => origins ?? []),
  );
  const candidates = repeats.map(({ patches, file }) =>
    (patches?.(base) ?? []).map((patch) => patch.map((splice) => ({ path: file.path, ...splice }))),
  );
  const attempts: Attempt[] = [];
  for (const index of (candidates[0] ?? []).slice(0, MOST_CANDIDATES).keys()) {
    const patched = await applied(
      start.judge.project.tree,
      texts,
      candidates.map((patches) => patches[index] ?? []),
    );
    const left = await remaining(start, wanted, patched);
    if (left && left.length < pending.length) return { texts: patched, pending: left };
    if (left) attempts.push({ texts: patched, pending: left });
  }
  // Mending one fault can uncover the next, as when a renamed function takes other keywords.
  return attempts[0];
}

async function mend(start: Judged, wanted: Verdict[]): Promise<Edit[] | undefined> {
  let attempt: Attempt | undefined = { texts: new Map(), pending: wanted };
  for (let steps = 0; attempt && steps < MOST_STEPS; steps++) {
    if (attempt.pending.length === 0) return editsOf(start.judge.project.tree, attempt.texts);
    attempt = await step(start, wanted, attempt);
  }
  return undefined;
}

function clash(a: readonly Edit[], b: readonly Edit[]): boolean {
  const overlap = (one: Edit, other: Edit): boolean =>
    one.path === other.path && one.line <= other.endLine && other.line <= one.endLine;
  return a.some((one) => b.some((other) => overlap(one, other) && JSON.stringify(one) !== JSON.stringify(other)));
}

/** The checked edits for each group of verdicts. Groups whose edits would collide get one patch that mends them all. */
export async function verifiedEdits(start: Judged, groups: readonly Verdict[][]): Promise<Map<Verdict[], Edit[]>> {
  let bundles: { groups: Verdict[][]; edits: Edit[] }[] = [];
  for (const group of groups) {
    let members = [group];
    let edits = await mend(start, group);
    let others = bundles;
    while (edits) {
      const mine = edits;
      const colliding = others.filter((bundle) => clash(bundle.edits, mine));
      if (colliding.length === 0) break;
      members = [...colliding.flatMap((bundle) => bundle.groups), ...members];
      others = others.filter((bundle) => !colliding.includes(bundle));
      edits = await mend(start, members.flat());
    }
    if (edits) bundles = [...others, { groups: members, edits }];
  }
  return new Map(bundles.flatMap(({ groups: members, edits }) => members.map((group) => [group, edits] as const)));
}
