/** Finds the line at which head's values leave base's for good. A step that is only written otherwise meets them again. */
import type { Change } from "../../change/change.ts";
import { splitLines } from "../../source/hunks.ts";
import type { Site } from "../../trace/protocol.ts";
import type { Computed, Pass } from "../../trace/schema/observations.ts";
import type { ChangedLine, ChangedLines } from "../changed-lines.ts";
import type { Difference } from "./difference.ts";
import { isWithin } from "./prints.ts";
import { editsIn, sourceOf } from "./sources.ts";

const WIDEST_TOLERANCE = 1e-3;
const NARROWEST_TOLERANCE = 3e-6;

/** The operations on the way to the difference whose results the other side never has, in their order. */
function strayed(own: Pass, other: Pass, { kind, gap, outputs }: Difference): Computed[] {
  const tolerance = Math.max(NARROWEST_TOLERANCE, Math.min(WIDEST_TOLERANCE, gap / 100));
  const byCount = new Map<number, Computed[]>();
  for (const value of other.values) byCount.set(value.print.count, [...(byCount.get(value.print.count) ?? []), value]);
  const isKnown = ({ print, live }: Computed): boolean =>
    !!byCount
      .get(print.count)
      ?.some((twin) => isWithin(twin.print, print, tolerance) && (kind !== "gradients" || twin.live === live));
  const roots = outputs.map((at) => own.outputs[at]?.value);
  const isFollowed = roots.length > 0 && !roots.includes(undefined);
  const wanted = new Set(isFollowed ? roots : own.values.keys());
  const found: Computed[] = [];
  for (const [index, value] of [...own.values.entries()].reverse()) {
    if (!wanted.has(index) || isKnown(value)) continue;
    found.unshift(value);
    for (const parent of value.parents) wanted.add(parent);
  }
  return found;
}

/** The first that works on the input, after those that it is made of. A mask made earlier may be used only later. */
function departure(pass: Pass, values: readonly Computed[]): Computed[] {
  const first = values.find(({ fed }) => fed) ?? values[0];
  const found = new Set(first ? [first] : []);
  for (const { parents } of found) {
    for (const parent of parents.flatMap((index) => pass.values[index] ?? [])) {
      if (values.includes(parent)) found.add(parent);
    }
  }
  return values.filter((value) => found.has(value));
}

const sitesOf = ({ places }: Pass, values: readonly Computed[], depth: "own" | "callers"): Site[] =>
  values.flatMap(({ place }) => {
    const { stack = [], built } = places[place] ?? {};
    return depth === "own" ? [built ?? [], stack[0] ?? []].flat() : stack.slice(1);
  });

/** Where a line of base stood, if the change took it away or rewrote it. */
function replacementOf({ path, line }: Site, { files }: Change, changes: ChangedLines, text: string): Site | undefined {
  const file = files.find(({ basePath }) => basePath === path);
  const hunk = file?.hunks.find(({ baseStart, baseCount }) => baseStart <= line && line < baseStart + baseCount);
  if (!file || !hunk) return undefined;
  const inHunk = [...changes.lines, ...changes.removed].filter(
    (each) => each.path === file.path && hunk.headStart <= each.line && each.line <= hunk.headStart + hunk.headCount,
  );
  const bare = (code: string): string => code.replace(/#.*|\s/g, "");
  return inHunk.find(({ old }) => old !== undefined && bare(old).includes(bare(text))) ?? inHunk[0];
}

/** What a constructor or a helper computed leaves no operation behind. If one hunk ran, nothing else can be the reason. */
function onlyHunk(reached: readonly Site[], edits: readonly ChangedLine[]): Site | undefined {
  const ran = edits.filter(({ path, row }) => reached.some((site) => site.path === path && site.line === row.line));
  return [ran, edits].find((lines) => new Set(lines.map(({ hunk }) => hunk)).size === 1)?.[0];
}

/** A changed line where one explains it, and else the line whose result is the first to differ. */
export async function firstLine(
  difference: Difference,
  change: Change,
  changes: ChangedLines,
  reached: readonly Site[],
): Promise<Site | undefined> {
  const { base, head } = difference;
  const [fresh, lost] = [strayed(head, base, difference), strayed(base, head, difference)];
  const [first, firstLost] = [departure(head, fresh), departure(base, lost)];
  const ranIn = new Set([...reached, ...head.places.flatMap(({ stack }) => stack)].map(({ path }) => path));
  const edits = editsIn(changes).filter(({ path }) => ranIn.has(path));
  const changed = (sites: readonly Site[]): Site | undefined =>
    sites.map((site) => changes.at(site)).find((line) => line && edits.includes(line));
  const taken = async (sites: readonly Site[]): Promise<Site | undefined> => {
    for (const site of sites) {
      const text = splitLines((await change.base.text(site.path)) ?? "")[site.line - 1] ?? "";
      const found = replacementOf(site, change, changes, text);
      const isRenamed = found && changes.at(found)?.pieces.length && !changed([found]);
      if (found && !isRenamed) return found;
    }
    return undefined;
  };
  const own = sitesOf(head, first, "own");
  const site =
    changed(own) ??
    (await taken(sitesOf(base, firstLost, "own"))) ??
    own.map((each) => changes.at(each)).find((line) => line?.pieces.length === 0) ??
    (await sourceOf(own, change, changes, edits)) ??
    changed(sitesOf(head, first, "callers")) ??
    onlyHunk(reached, edits) ??
    own.at(-1);
  return site && { path: site.path, line: site.line };
}
