import type { Finding } from "../finding/finding.ts";
import { messageOf, UserError } from "../support/errors.ts";
import type { BaselineEntry } from "./settings.ts";

export const BASELINE_PATH = ".dgr-baseline.json";
const BASELINE_VERSION = 1;

function isEntry(value: Partial<BaselineEntry> | null): boolean {
  return [value?.rule, value?.path, value?.source].every((field) => typeof field === "string");
}

export function parseBaseline(text: string): BaselineEntry[] {
  const refusal = (reason: string) =>
    new UserError(`${BASELINE_PATH}: ${reason}; \`dgr-hook baseline\` writes a new one`);
  let file: { version?: unknown; findings?: unknown } | null;
  try {
    file = JSON.parse(text);
  } catch (error) {
    throw refusal(messageOf(error));
  }
  if (file?.version !== BASELINE_VERSION) throw refusal(`this release reads version ${BASELINE_VERSION} only`);
  if (!Array.isArray(file.findings) || !file.findings.every(isEntry)) {
    throw refusal("`findings` must be a list of { rule, path, source }");
  }
  return file.findings;
}

/** Equal for a finding and its entry, however the line was moved or spaced since. */
export function baselineKey({ rule, path, source }: BaselineEntry): string {
  return JSON.stringify([path, rule, source.replace(/\s+/g, "")]);
}

export function entryOf({ rule, cause }: Finding): BaselineEntry {
  return { rule, path: cause.path, source: cause.source?.trim() ?? "" };
}

export function renderBaseline(findings: readonly Finding[]): string {
  const entries = findings.map(entryOf).toSorted((a, b) => (baselineKey(a) < baselineKey(b) ? -1 : 1));
  return `${JSON.stringify({ version: BASELINE_VERSION, findings: entries }, null, 2)}\n`;
}
