import type { Rule } from "../rule.ts";

export const traceRules = {
  "shape-mismatch": {
    severity: "error",
    summary: "Two sizes that must agree do not, so the model fails when it runs.",
    explanation:
      "The finding sits on the line that changed one of the sizes, and names the line that raises separately. " +
      "It is a note when the model already failed in the same way before the change.",
    example: {
      broken: "self.conv = nn.Conv2d(32, 128, 3)\nself.norm = nn.BatchNorm2d(64)",
      fixed: "self.conv = nn.Conv2d(32, 128, 3)\nself.norm = nn.BatchNorm2d(128)",
    },
  },
  "runtime-error": {
    severity: "error",
    summary: "A model raises while it is built, called or differentiated, for a reason other than its sizes.",
    explanation:
      "Reported when the model ran before the change, or when the repository's own code builds and calls it that way.",
    example: { broken: "out = self.lstm(x)\nreturn out[:, -1]", fixed: "out, _ = self.lstm(x)\nreturn out[:, -1]" },
  },
  "batch-axis-lost": {
    severity: "error",
    summary: "A model that returned one row for each sample no longer does.",
    explanation:
      "A reshape with `-1` in the batch position absorbs a wrong size without raising, and spreads samples over rows.",
    example: { broken: "x = x.view(-1, 4096)", fixed: "x = x.view(-1, 8192)" },
  },
  "input-changed": {
    severity: "note",
    summary: "A model now needs inputs of another size.",
    explanation: "The change edited what fixes the input's size, and the model runs with inputs of the new size.",
  },
  "output-changed": {
    severity: "note",
    summary: "A model's output has another shape.",
    explanation: "If the repository's own loss or caller then fails, that failure is reported instead, as an error.",
  },
  "model-skipped": {
    severity: "warning",
    summary: "A model that ran before the change can no longer be checked.",
    explanation: "It now hangs, ends its process, passes a limit, or needs a file or package that is missing.",
  },
} satisfies Record<string, Rule>;
