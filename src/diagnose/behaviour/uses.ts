/** What is said of functions and methods, which are compared in uses of their own. */
import type { Finding } from "../../finding/finding.ts";
import { groupBy } from "../../support/collections.ts";
import { keyOf } from "../../trace/coverage.ts";
import type { ComparedUse } from "./outcome.ts";

const MOST_NOTES = 4;

/** The class of a method, or else the function itself. */
export const ownerOfUse = ({ path, name }: Pick<ComparedUse, "path" | "name">): string =>
  keyOf({ path, name: name.split(".")[0] ?? name });

/** A difference is an error where the change claims that there is none. `alarms` say more about their lines. */
export function findingsOfUses(
  uses: readonly ComparedUse[],
  expectSame: boolean,
  alarms: readonly Finding[],
): Finding[] {
  const differing = uses.flatMap((use) => (use.status === "differs" && use.site ? [{ ...use, site: use.site }] : []));
  const findings = [...groupBy(differing, ({ site }) => `${site.line} ${site.path}`).values()].flatMap(([use]) => {
    if (!use) return [];
    const { name, summary, site, witness } = use;
    const isKnown = alarms.some(
      ({ severity, cause }) => severity !== "note" && cause.path === site.path && cause.line === site.line,
    );
    const cause = { ...site, endLine: site.line, label: "first difference" };
    const runs = { before: "passes", after: "passes, and gives other values" };
    const record = {
      origin: "search" as const,
      name: `a use of ${name}`,
      text: witness.text,
      test: witness.test,
      ...runs,
    };
    const finding: Finding = expectSame
      ? {
          rule: "behaviour-changed",
          severity: "error",
          message: `\`${name}\` was to behave as before, but ${summary}`,
          cause,
          witness: record,
        }
      : { rule: "model-effects", severity: "note", message: `\`${name}\`: ${summary}`, cause };
    return isKnown ? [] : [{ ...finding, models: [name] }];
  });
  return expectSame ? findings : findings.slice(0, MOST_NOTES);
}
