import type { Finding } from "../finding/finding.ts";
import { placeOf } from "../finding/places.ts";
import type { Report } from "../finding/report.ts";
import { printable } from "../support/printable.ts";

function lineOf({ rule, severity, message, cause, symptom }: Finding): string {
  const column = cause.cell ? 1 : Math.max(cause.source?.search(/\S/) ?? 0, 0) + 1;
  const remarks = [
    cause.cell && `cell ${cause.cell.index}, line ${cause.cell.line}`,
    cause.label,
    symptom && `fails at ${placeOf(symptom)}`,
  ].filter(Boolean);
  const text = [message, ...remarks].join("; ");
  return `${printable(`${cause.path}:${cause.line}:${column}: ${rule} ${text} [${severity}]`)}\n`;
}

/** `path:line:col: rule message`, as problem matchers read it. */
export function renderLines({ findings }: Report): string {
  return findings.map(lineOf).join("");
}
