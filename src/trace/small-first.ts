/** A large model runs shrunken. Whatever then goes wrong is run again at its real sizes, which alone can blame the change. */
import type { Target } from "../select/plan.ts";
import { type Comparison, compare, type Progress } from "./compare.ts";
import { type Build, isFurther, passed, type Run, type Trace, traceOf } from "./protocol.ts";
import type { Runs } from "./tracer.ts";

const realSizes = ({ shrunk }: Run): string => JSON.stringify(Object.entries(shrunk).sort());

function isInDoubt({ base, head }: Comparison): boolean {
  if ([base, head].every((run) => Object.keys(run?.shrunk ?? {}).length === 0)) return false;
  // A change to those very sizes would be hidden.
  if (base && realSizes(base) !== realSizes(head)) return true;
  const isOld = (trace: Trace): boolean =>
    (isFurther(trace) || trace.failure?.phase === "caller" || !!trace.skipped) &&
    !!base &&
    !passed(traceOf(base, trace.key));
  return head.traces.some((trace) => !passed(trace) && !isOld(trace));
}

export async function compareSmallFirst(
  runs: Runs,
  target: Target,
  build: Build,
  probe: boolean,
  progress?: () => Progress,
): Promise<Comparison> {
  const shrink = build.shrink ?? (build.framework === "pytorch" && !build.stated && !build.plain);
  const small = await compare(runs, target, shrink ? { ...build, shrink } : build, probe, progress);
  return isInDoubt(small) ? compare(runs, target, { ...build, shrink: false }, probe, progress) : small;
}
