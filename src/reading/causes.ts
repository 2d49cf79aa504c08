/** Ties a fault to the changed line that brought it. */
import type { Change } from "../change/change.ts";
import type { Location } from "../finding/finding.ts";
import type { PlainNode } from "../python/plain-tree.ts";
import { hunksAround, splitLines } from "../source/hunks.ts";
import type { Fault } from "./fault.ts";

const LONGEST_PLACE = 4;

export interface Blamed {
  fault: Fault;
  cause: Location;
  symptom?: Location;
}

export function locationOf({ path, line, endLine }: PlainNode): Location {
  return { path, line, endLine: endLine - line < LONGEST_PLACE ? endLine : line };
}

/** The first line of a node that the change wrote. */
function editedLine({ files }: Change, { path, line, endLine }: PlainNode): Location | undefined {
  const file = files.find((each) => each.path === path);
  const hunk = hunksAround(file?.hunks ?? [], line, endLine).find(
    ({ headStart, headCount }) =>
      headStart <= endLine && line < headStart + headCount && (headCount > 0 || line < headStart),
  );
  const first = hunk && Math.max(line, hunk.headStart);
  return first === undefined ? undefined : { path, line: first, endLine: first };
}

/** The line of head that stands where a node of base was removed. */
async function removedLine({ files, head }: Change, { path, line, text }: PlainNode): Promise<Location | undefined> {
  const file = files.find(({ basePath, status }) => basePath === path && status !== "deleted");
  const hunk = file?.hunks.find(({ baseStart, baseCount }) => baseStart <= line && line < baseStart + baseCount);
  if (!file || !hunk) return undefined;
  const lines = splitLines((await head.text(file.path)) ?? "");
  const nearest = Math.min(
    hunk.headStart + Math.min(line - hunk.baseStart, Math.max(hunk.headCount - 1, 0)),
    lines.length,
  );
  // A blank line would show nothing.
  const at = lines.slice(0, nearest).findLastIndex((each) => each.trim() !== "") + 1 || 1;
  const label = `this change removed \`${text.split("\n", 1)[0]?.slice(0, 80)}\``;
  return { path: file.path, line: at, endLine: at, label };
}

/** Nothing if no changed line explains the fault: then it is old, and only came into view. */
export async function blame(change: Change, fault: Fault): Promise<Blamed | undefined> {
  const site = locationOf(fault.node);
  const removed = fault.lost && (await removedLine(change, fault.lost));
  const edited = change.everything ? undefined : fault.origins?.map((node) => editedLine(change, node)).find(Boolean);
  const origin = removed ?? edited;
  if (fault.needsOrigin && !origin) return undefined;
  if (fault.isOwnCause || editedLine(change, fault.node)) return { fault, cause: site };
  return origin && { fault, cause: origin, symptom: site };
}
