import type { Severity } from "../finding/finding.ts";
import type { RuleName } from "../finding/rules.ts";
import type { Comparison } from "../trace/compare.ts";
import type { Trace } from "../trace/protocol.ts";
import type { Observation } from "../trace/schema/observations.ts";

/** Something wrong with one trace, before its cause is known. */
export interface Problem {
  rule: RuleName;
  severity: Severity;
  comparison: Comparison;
  /** With the origins of its sizes, where they could be followed. */
  head: Trace;
  base?: Trace;
  /** For a fault that raised nothing. */
  observation?: Observation;
}

/** The name that a user knows the model by: the factory's or the class's. */
export function nameOf({ target }: Comparison, trace: Trace): string {
  const isBuiltByName = target.kind !== "script" && target.kind !== "test";
  return isBuiltByName
    ? target.name
    : (trace.model?.name ?? (trace.key === "build" ? target.path : (trace.key.split(" ")[0] ?? "")));
}
