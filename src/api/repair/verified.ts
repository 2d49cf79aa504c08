import type { Edit } from "../../finding/finding.ts";
import { applySplices } from "../../source/edits.ts";
import { editsBetween, hunksBetween } from "../../source/hunks.ts";
import type { Patch } from "../fault.ts";
import { introduced } from "../introduced.ts";
import type { Judge, Verdict } from "../judge.ts";
import { parseSource, type SourceFile } from "../project.ts";

const MOST_STEPS = 12;
const MOST_CANDIDATES = 4;

/** A file's text with its verdicts. */
export interface Judged {
  file: SourceFile;
  verdicts: Verdict[];
}

/** Joins patches that do not touch, with an import that several need added once. */
function joined(patches: readonly Patch[]): Patch {
  const all: Patch = [];
  for (const patch of patches) {
    const fresh = patch.filter(
      (one) => !all.some(({ start, end, text }) => start === one.start && end === one.end && text === one.text),
    );
    if (!fresh.some((one) => all.some(({ start, end }) => start < one.end && one.start < end))) all.push(...fresh);
  }
  // Of two splices at one offset the later is applied last, so an insertion goes in front of a replacement.
  return all.sort((a, b) => b.end - a.end);
}

/** Patches the wanted faults and any that this uncovers, checking the file after each step. */
async function mend(judge: Judge, start: Judged, wanted: readonly Verdict[]): Promise<Edit[] | undefined> {
  const { path, text } = start.file;
  const tolerated = start.verdicts.filter((verdict) => !wanted.includes(verdict));
  // A patch for the version in use need not also suit the far end of a range.
  const counts = (verdict: Verdict): boolean =>
    verdict.severity !== "note" && (!verdict.reason || wanted.some(({ reason }) => reason));
  let state = { file: start.file, pending: [...wanted] };
  for (let step = 0; step < MOST_STEPS; step++) {
    const [first] = state.pending;
    if (!first) return editsBetween(path, text, state.file.text);
    const alike = (verdicts: Verdict[]): Verdict[] =>
      verdicts.filter(({ fault }) => fault.subject === first.fault.subject);
    const candidates = alike(state.pending).map(({ fault }) =>
      fault.file.path === path ? (fault.patches?.() ?? []) : [],
    );
    const outcomes: (typeof state)[] = [];
    for (const index of (candidates[0] ?? []).slice(0, MOST_CANDIDATES).keys()) {
      const patch = joined(candidates.map((patches) => patches[index] ?? []));
      const file = await parseSource(path, applySplices(state.file.text, patch));
      if (!file || file.text === state.file.text) continue;
      const pending = introduced(tolerated, await judge.judge(file), hunksBetween(text, file.text)).filter(counts);
      outcomes.push({ file, pending });
      if (pending.length < state.pending.length) break;
    }
    const best = outcomes.find(({ pending }) => pending.length < state.pending.length) ?? outcomes[0];
    if (!best) return undefined;
    state = best;
  }
  return undefined;
}

function clash(a: readonly Edit[], b: readonly Edit[]): boolean {
  const isSame = (one: Edit, other: Edit): boolean => JSON.stringify(one) === JSON.stringify(other);
  return a.some((one) =>
    b.some((other) => one.line <= other.endLine && other.line <= one.endLine && !isSame(one, other)),
  );
}

/** The edits for each group of verdicts. Groups whose edits would collide get one patch that mends them all. */
export async function verifiedEdits(
  judge: Judge,
  start: Judged,
  groups: readonly Verdict[][],
): Promise<Map<Verdict[], Edit[]>> {
  let bundles: { groups: Verdict[][]; edits: Edit[] }[] = [];
  for (const group of groups) {
    let members = [group];
    let edits = await mend(judge, start, group);
    let others = bundles;
    while (edits) {
      const mine = edits;
      const colliding = others.filter((bundle) => clash(bundle.edits, mine));
      if (colliding.length === 0) break;
      members = [...colliding.flatMap((bundle) => bundle.groups), ...members];
      others = others.filter((bundle) => !colliding.includes(bundle));
      edits = await mend(judge, start, members.flat());
    }
    if (edits) bundles = [...others, { groups: members, edits }];
  }
  return new Map(bundles.flatMap(({ groups: members, edits }) => members.map((group) => [group, edits] as const)));
}
