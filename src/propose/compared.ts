/** Which of the search's uses are compared with base. */
import { isCalledOtherwise } from "../diagnose/behaviour/calls.ts";
import type { ModelsCompared } from "../diagnose/behaviour/compare.ts";
import { ownerOfUse } from "../diagnose/behaviour/uses.ts";
import { keyOf, placeKey } from "../trace/coverage.ts";
import type { Proposal } from "../trace/protocol.ts";
import type { Use } from "../witness/behaviour.ts";
import type { Bench } from "../witness/bench.ts";
import { WITNESS_PATH } from "../witness/suspicion.ts";

const MOST_USES = 4;
const MOST_USES_TO_SHOW_SAMENESS = 32;

/** Those that may run an edit which the models' own calls left out, of definitions that base has too. */
export async function worthComparing(
  { change, changes }: Bench,
  proposals: readonly Proposal[],
  { all, open }: ModelsCompared,
  expectSame: boolean,
): Promise<Use[]> {
  const isOpen = new Set(open.map(placeKey));
  const differing = new Set(all.filter(({ status }) => status === "differs").map(keyOf));
  const uses: Use[] = [];
  for (const { path, name, text, test, stuck, changed } of proposals) {
    const own = name.split(".").at(-1) ?? name;
    const [runsOne, mayUseOne] = [
      changed?.some((site) => isOpen.has(placeKey(site))),
      open.some((edit) => edit.path === path),
    ];
    if (stuck || !changed || !(runsOne || (expectSame && mayUseOne)) || differing.has(ownerOfUse({ path, name })))
      continue;
    // What a helper is given may have changed with it.
    const isOld = change.base.has(path) && (await change.base.text(path))?.includes(`def ${own}(`);
    if (isOld && !isCalledOtherwise(own, changes))
      uses.push({ path, name, witness: { path: WITNESS_PATH, text, test } });
  }
  return uses.slice(0, expectSame ? MOST_USES_TO_SHOW_SAMENESS : MOST_USES);
}
