import { RULES, type RuleName } from "../finding/rules.ts";
import type { Comparison } from "../trace/compare.ts";
import type { Observation } from "../trace/observations.ts";
import { type Run, traceOf } from "../trace/protocol.ts";
import type { Problem } from "./problem.ts";

export function shows(run: Run | undefined, { rule, subject }: Observation): boolean {
  const all = run?.traces.flatMap((trace) => trace.probed?.observations ?? []) ?? [];
  return all.some((each) => each.rule === rule && each.subject === subject);
}

/** What the probes see on head and did not see on base. */
export function silentProblems(comparison: Comparison): Problem[] {
  const { base, head } = comparison;
  return head.traces.flatMap((trace) =>
    (trace.probed?.observations ?? [])
      .filter((observation) => observation.rule in RULES && !shows(base, observation))
      .map((observation) => {
        const rule = observation.rule as RuleName;
        return {
          rule,
          severity: RULES[rule].severity,
          comparison,
          head: trace,
          base: traceOf(base, trace.key),
          observation,
        };
      }),
  );
}
