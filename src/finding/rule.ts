import type { Severity } from "./finding.ts";

/** The one source of `dgr-hook explain` and of the rule pages. */
export interface Rule {
  /** The usual severity; a verdict or the configuration may give another. */
  severity: Severity;
  summary: string;
  /** Why it matters and when the rule stays quiet, in Markdown. */
  explanation: string;
  example?: { broken: string; fixed: string };
}
