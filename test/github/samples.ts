/** A small model, two ways to break it, and reports of those. */
import type { Finding } from "../../src/finding/finding.ts";
import type { Report } from "../../src/finding/report.ts";
import type { Pull } from "./loopback/state.ts";

export const NET_PATH = "models/net.py";

/** `norm` follows `conv2` within a hunk's context. `head` stands far outside it. */
export const NET = `import torch
from torch import nn


class SmallNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1 = nn.Conv2d(3, 32, 3, padding=1)
        self.pool = nn.MaxPool2d(2)
        self.conv2 = nn.Conv2d(32, 64, 3, padding=1)
        self.norm = nn.BatchNorm2d(64)
        self.conv3 = nn.Conv2d(64, 48, 3, padding=1)
        self.act = nn.ReLU()
        self.drop = nn.Dropout(0.1)

        # The classifier sees 8 x 8 maps.
        self.head = nn.Linear(48 * 8 * 8, 10)

    def forward(self, x):
        x = self.pool(self.act(self.conv1(x)))
        x = self.pool(self.act(self.norm(self.conv2(x))))
        x = self.drop(self.act(self.conv3(x)))
        return self.head(torch.flatten(x, 1))


if __name__ == "__main__":
    SmallNet()(torch.randn(2, 3, 32, 32))
`;

export const NEAR_BUG = NET.replace("Conv2d(32, 64", "Conv2d(32, 128");
export const FAR_BUG = NET.replace("Conv2d(64, 48", "Conv2d(64, 96");

function lineOf(text: string, part: string): { line: number; source: string } {
  const line = text.split("\n").findIndex((each) => each.includes(part)) + 1;
  return { line, source: text.split("\n")[line - 1] ?? "" };
}

/** A finding on the line of `text` that holds `cause`, whose patch makes each of the replacements. */
export function findingIn(text: string, cause: string, replacements: [string, string][], path = NET_PATH): Finding {
  const { line, source } = lineOf(text, cause);
  const edits = replacements.map(([from, to]) => {
    const at = lineOf(text, from);
    return { path, line: at.line, endLine: at.line, before: [at.source], after: [at.source.replace(from, to)] };
  });
  return {
    rule: "shape-mismatch",
    severity: "error",
    message: `\`${cause}\` has another width than its consumer`,
    cause: { path, line, endLine: line, source },
    models: ["SmallNet"],
    shapes: [{ name: cause, before: "[2, 64]", after: "[2, 128]" }],
    ...(edits.length > 0 && { fix: { edits, verifiedBy: "forward and backward" } }),
  };
}

export const nearFinding = (text = NEAR_BUG): Finding =>
  findingIn(text, "self.conv2 =", [
    ["BatchNorm2d(64", "BatchNorm2d(128"],
    ["Conv2d(64, 48", "Conv2d(128, 48"],
  ]);
export const farFinding = (text = FAR_BUG): Finding => findingIn(text, "self.conv3 =", [["48 * 8", "96 * 8"]]);

export function reportOf(findings: Finding[], differences: Partial<Report> = {}): Report {
  const models = [{ name: "SmallNet", path: NET_PATH, status: findings.length > 0 ? "failed" : "passed" } as const];
  return { version: 1, findings, models, unreached: [], skipped: [], ...differences };
}

/** The file that a run uploads. */
export function uploadOf(pull: Pull, report: Report, differences: object = {}): string {
  const run = { repository: "acme/models", head: pull.head.sha, shard: { index: 1, count: 1 }, ...differences };
  return JSON.stringify({ ...report, run });
}
