import type { Finding } from "../finding/finding.ts";
import { placeOf, printable } from "./plain-text.ts";

/** A finding as a few plain lines, for formats that show it at its cause. */
export function findingText({ message, cause, symptom, details = [], fix }: Finding): string {
  const patch = fix?.edits.flatMap(({ path, line, before, after }) => [
    `Fix at ${path}:${line} (${fix.verifiedBy}):`,
    ...before.map((text) => `- ${text}`),
    ...after.map((text) => `+ ${text}`),
  ]);
  return [
    message,
    ...(cause.cell ? [`In cell ${cause.cell.index}, line ${cause.cell.line}`] : []),
    ...(cause.label ? [`Cause: ${cause.label}`] : []),
    ...(symptom ? [`Fails at ${placeOf(symptom)}`] : []),
    ...details,
    ...(patch ?? []),
  ]
    .map(printable)
    .join("\n");
}
