/** Pairs steps for a table of shapes. Names alone mislead: two models may share them, and an insertion renumbers them. */
import type { Change } from "../change/change.ts";
import { lineInBase, reversed } from "../source/hunks.ts";
import type { Step } from "../trace/protocol.ts";
import { counterparts, lastCallStart, stepName } from "./traces.ts";

const NUMBERED = /(^|\.)\d+\b/g;

function callsIn(steps: readonly Step[]): Step[][] {
  const calls: Step[][] = [];
  for (const [index, step] of steps.entries()) {
    if (index === 0 || (step.op === "input" && steps[index - 1]?.op !== "input")) calls.push([]);
    calls.at(-1)?.push(step);
  }
  return calls;
}

/** The line of head that makes a step of base, unless the change rewrote it. */
function placeInHead({ built, site }: Step, { files }: Change): string | undefined {
  const { path = "", line = 0 } = built ?? site ?? {};
  const file = files.find(({ basePath }) => basePath === path);
  const moved = file ? lineInBase(reversed(file.hunks), line) : line;
  return moved ? `${file?.path ?? path}:${moved}` : undefined;
}

function pairUp(old: readonly Step[], call: readonly Step[], change: Change) {
  const left = old.map((step) => ({ step, place: placeInHead(step, change) }));
  const take = (fits: (each: (typeof left)[number]) => boolean): Step | undefined => {
    const index = left.findIndex(fits);
    return index < 0 ? undefined : left.splice(index, 1)[0]?.step;
  };
  const unnumbered = (step: Step): string => stepName(step).replace(NUMBERED, "");
  const byLine = call.map((step) => {
    const { path, line } = step.built ?? step.site ?? {};
    const here = `${path}:${line}`;
    return take(
      ({ place, step: other }) => place === here && other.op === step.op && unnumbered(other) === unnumbered(step),
    );
  });
  const byName = (step: Step): Step | undefined =>
    take(
      ({ place, step: other }) => stepName(other) === stepName(step) && (!place || unnumbered(step) === stepName(step)),
    );
  const steps = call.map((step, index) => byLine[index] ?? byName(step));
  return { steps, likeness: byLine.filter(Boolean).length + steps.filter(Boolean).length };
}

/** For each step of head, that of base which does the same job. Head's last call gets the call that is most like it. */
export function likeSteps(base: readonly Step[], head: readonly Step[], change: Change): (Step | undefined)[] {
  const start = lastCallStart(head);
  const turn = callsIn(head).length - 1;
  const [best] = callsIn(base)
    .map((call, index) => ({ ...pairUp(call, head.slice(start), change), distance: Math.abs(index - turn) }))
    .sort((a, b) => b.likeness - a.likeness || a.distance - b.distance);
  return [...counterparts(base, head.slice(0, start)), ...(best?.steps ?? [])];
}
