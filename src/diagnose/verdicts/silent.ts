import { RULES, type RuleName } from "../../finding/rules.ts";
import type { Comparison } from "../../trace/compare.ts";
import { passed, type Run, type Trace, traceOf } from "../../trace/protocol.ts";
import type { Observation } from "../../trace/schema/observations.ts";
import type { ChangedLines } from "../changed-lines.ts";
import type { Problem } from "../problem.ts";

/** One slip can set off several probes. The rule on the left says best what it is. */
const EXPLAINS: Record<string, string[]> = {
  "axes-scrambled": ["batch-mixing", "future-leak"],
  "parameter-in-forward": ["not-in-optimizer", "tensor-left-on-cpu", "no-gradient"],
  "unregistered-parameter": ["not-in-optimizer", "tensor-left-on-cpu", "dropout-in-eval"],
  "batch-mixing": ["wrong-loss-input"],
  "non-finite": ["autocast-failure"],
};

type Identity = Pick<Observation, "rule" | "subject">;
const isSame = (a: Identity, b: Identity): boolean => a.rule === b.rule && a.subject === b.subject;
const observationsIn = (run: Run | undefined): Observation[] =>
  run?.traces.flatMap((trace) => trace.probed?.observations ?? []) ?? [];

export function shows(run: Run | undefined, observation: Observation): boolean {
  const signs = [observation, ...(observation.effects ?? [])];
  return observationsIn(run).some((each) => signs.some((sign) => isSame(each, sign)));
}

/** Whether base had it, perhaps under a name that the change has replaced. */
function isInherited({ base, head }: Comparison, observation: Observation): boolean {
  const isLikeIt = ({ rule, hint, requires }: Observation): boolean =>
    rule === observation.rule && hint.kind === observation.hint.kind && !(requires && isMet(base, observation));
  return shows(base, observation) || observationsIn(base).some((each) => isLikeIt(each) && !shows(head, each));
}

export function isMet(run: Run | undefined, { requires }: Observation): boolean {
  return !requires || !!run?.traces.some(({ probed }) => probed?.sound.includes(requires));
}

function isIntroduced(comparison: Comparison, trace: Trace, observation: Observation, changes?: ChangedLines): boolean {
  const { base } = comparison;
  const before = traceOf(base, trace.key);
  if (isInherited(comparison, observation)) return false;
  const { requires, alone, sites } = observation;
  if (before?.probed && passed(before)) return !requires || before.probed.sound.includes(requires);
  // A new model does not answer for a fault in old code that it only calls.
  if (changes && !sites.some((site) => changes.at(site))) return false;
  // A base that was there and did not run may have had the same fault.
  const isNew = !before && (!base || base.calls.length > 0 || passed(base.traces[0]));
  const wasAbsent = base?.traces[0]?.failure?.phase === "load" && base.traces[0].failure.type === "AttributeError";
  return alone && (isNew || wasAbsent);
}

/** What the probes see on head and did not see on base. */
export function silentProblems(comparison: Comparison, changes?: ChangedLines): Problem[] {
  const { base, head } = comparison;
  const found = head.traces.flatMap((trace) =>
    (trace.probed?.observations ?? [])
      .filter((observation) => observation.rule in RULES && isIntroduced(comparison, trace, observation, changes))
      .map((observation) => ({ trace, observation })),
  );
  const all = found.map(({ observation }) => observation);
  const explains = (cause: Observation, effect: Observation): boolean => !!EXPLAINS[cause.rule]?.includes(effect.rule);
  return found
    .filter(({ observation }) => all.find((other) => isSame(other, observation)) === observation)
    .filter(({ observation }) => !all.some((other) => explains(other, observation)))
    .map(({ trace, observation }) => {
      const rule = observation.rule as RuleName;
      return {
        ...{ rule, severity: RULES[rule].severity, comparison, head: trace, base: traceOf(base, trace.key) },
        observation: { ...observation, effects: all.filter((other) => explains(observation, other)) },
      };
    });
}
