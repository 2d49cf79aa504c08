/** A difference in behaviour is a finding only where the change claims that there is none. */
import type { Finding } from "../../finding/finding.ts";
import { sitesText } from "../../finding/places.ts";
import { BEHAVIOUR_OF, type SkippedCheck } from "../../finding/report.ts";
import type { ChangedLines } from "../changed-lines.ts";
import { placeOfEffects } from "../effects.ts";
import { type Behaviours, resizing } from "./compare.ts";
import type { Compared } from "./outcome.ts";

/** A new option that is off, and that the part of the change where the difference starts reads. */
function optionAtFault(compared: Compared, changes: ChangedLines): string | undefined {
  const { base, head, build } = compared.comparison;
  const site = compared.status === "differs" && !build.overrides ? compared.site : undefined;
  const here = changes.at(site) ?? changes.removed.find(({ path, line }) => path === site?.path && line === site.line);
  const words = changes.lines.flatMap(({ hunk, text }) => (hunk === here?.hunk ? (text.match(/\w+/g) ?? []) : []));
  // One that was renamed is not new.
  const isRenaming = Object.keys(base?.options ?? {}).some((name) => !Object.hasOwn(head.options ?? {}, name));
  const isNew = (name: string): boolean => !!base?.options && !Object.hasOwn(base.options, name);
  return isRenaming ? undefined : words.find((name) => head.options?.[name] === true && isNew(name));
}

export function behaviourFindings(all: readonly Compared[], changes: ChangedLines, expectSame: boolean): Finding[] {
  const findings = new Map<string, Finding>();
  for (const compared of all) {
    const { name, comparison } = compared;
    const summary = compared.status === "differs" ? compared.summary : resizing(compared);
    const option = expectSame ? undefined : optionAtFault(compared, changes);
    const cause = summary && (expectSame || option) ? placeOfEffects(compared, changes) : undefined;
    if (!cause) continue;
    const settings = Object.entries(comparison.build.overrides ?? {});
    const details = settings.map(([key, value]) => `seen with \`${key}\` set to ${JSON.stringify(value)}`);
    const finding: Finding = findings.get(`${cause.path}:${cause.line}`) ?? {
      ...(option
        ? {
            rule: "option-alters-default",
            severity: "warning",
            message: `the new option \`${option}\` is off, and \`${name}\` still changed: ${summary}`,
          }
        : {
            rule: "behaviour-changed",
            severity: "error",
            message: `\`${name}\` was to behave as before, but ${summary}`,
          }),
      cause,
      ...(details.length > 0 && { details }),
    };
    findings.set(`${cause.path}:${cause.line}`, { ...finding, models: [...(finding.models ?? []), name] });
  }
  return [...findings.values()];
}

/** Under `--expect-same`, what could not be compared must not look as if it had been. */
export function uncompared({ unsure, leftOut }: Behaviours): SkippedCheck[] {
  const models = unsure.map(({ name, summary }) => ({ check: BEHAVIOUR_OF + name, reason: summary }));
  const lines = {
    check: BEHAVIOUR_OF + sitesText(leftOut),
    reason: "not compared with base: no run that was compared has these changes",
  };
  return leftOut.length > 0 ? [...models, lines] : models;
}
