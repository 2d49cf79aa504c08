import { loadSettings } from "../../src/config/load-settings.ts";
import type { Report } from "../../src/finding/report.ts";
import { review } from "../../src/review/review.ts";
import { changeOf } from "./change.ts";
import { testInterpreter } from "./python.ts";
import type { Files } from "./repository.ts";

const indented = (lines: string): string => lines.replace(/^\s*\n|\s+$/g, "").replace(/^ */gm, "        ");

/** A file with one model, `Net`. The bodies are written flat: a statement to a line. */
export function net(init: string, forward: string, { parameters = "", inputs = "x" } = {}): string {
  return `import torch
import torch.nn.functional as F
from torch import nn


class Net(nn.Module):
    def __init__(self${parameters && `, ${parameters}`}):
        super().__init__()
${indented(init)}

    def forward(self, ${inputs}):
${indented(forward)}
`;
}

/** A `__main__` block that states how `Net` is called. */
export function calledWith(input: string, use = "out"): string {
  return `

if __name__ == "__main__":
    out = Net()(${input})
    ${use}
`;
}

export function edited(text: string, ...replacements: [string, string][]): string {
  return replacements.reduce((result, [old, fresh]) => {
    if (!result.includes(old)) throw new Error(`the text does not hold ${old}`);
    return result.replace(old, fresh);
  }, text);
}

/** The whole pipeline with real torch, without git. */
export async function reviewOf(base: Files, changed: Files, everything = false): Promise<Report> {
  const change = { ...(await changeOf(base, changed)), everything };
  const settings = await loadSettings(change.head);
  return review(change, { settings, interpreter: await testInterpreter(), trace: true, device: "cpu" });
}

/**
 * What a report says of one file: rule, severity and cause of each finding, and the status of each model. The notes
 * on what a change costs are left out.
 */
export function verdictsIn(report: Report, path: string): string[] {
  return [
    ...report.findings
      .filter(({ cause, rule }) => cause.path === path && rule !== "model-effects" && rule !== "checkpoint-changed")
      .map((each) => `${each.severity} ${each.rule}: ${each.cause.source?.trim()}`),
    ...report.models.filter((model) => model.path === path).map(({ name, status }) => `${name} ${status}`),
  ];
}

/** The lines that the patches for one file's findings write. */
export function patchIn(report: Report, path: string): string[] {
  const edits = report.findings.filter(({ cause }) => cause.path === path).flatMap(({ fix }) => fix?.edits ?? []);
  return [
    ...new Set(
      edits.flatMap(({ before, after }) => after.filter((line) => !before.includes(line)).map((line) => line.trim())),
    ),
  ];
}
