import type { Finding } from "../finding/finding.ts";
import { placeOf, placeOfEdit } from "../finding/places.ts";
import { printable } from "../support/printable.ts";
import { witnessLines } from "./plain-text.ts";

/** A finding as a few plain lines, for formats that show it at its cause. */
export function findingText({ message, cause, symptom, details = [], fix, witness }: Finding): string {
  const patch = fix?.edits.flatMap((edit) => [
    `Fix at ${placeOfEdit(edit)} (${fix.verifiedBy}):`,
    ...edit.before.map((text) => `- ${text}`),
    ...edit.after.map((text) => `+ ${text}`),
  ]);
  return [
    message,
    ...(cause.cell ? [`In cell ${cause.cell.index}, line ${cause.cell.line}`] : []),
    ...(cause.label ? [`Cause: ${cause.label}`] : []),
    ...(symptom ? [`Fails at ${placeOf(symptom)}`] : []),
    ...details,
    ...(witness ? witnessLines(witness) : []),
    ...(patch ?? []),
  ]
    .map(printable)
    .join("\n");
}
