import { expect, it } from "vitest";
import { lineCount, mergedCounts } from "../../src/finding/lines.ts";
import { check, dgrHook } from "../support/command.ts";
import { edited, net } from "../support/models.ts";
import { TestRepository } from "../support/repository.ts";

const BASE = net(
  "self.first = nn.Linear(6, 12)\nself.last = nn.Linear(12, 5)",
  "x = self.first(x)\nreturn self.last(x)",
);
const HEAD = edited(
  BASE,
  ["nn.Linear(6, 12)", "nn.Linear(\n            6,\n            12,\n        )  # only laid out anew"],
  ["self.last = ", "self.spare = nn.Conv1d(2, 2, 1)\n        self.norm = nn.LayerNorm(12)\n        self.last = "],
  ["return self.last(x)", "if x.shape[-1] != 12:\n            x = x * 2\n        return self.last(self.norm(x))"],
);
const lineOf = (text: string): number => HEAD.split("\n").findIndex((line) => line.includes(text)) + 1;
const repository = () =>
  TestRepository.create({ "net.py": BASE, "tool.py": "a = 1\n" }, { "net.py": HEAD, "tool.py": "a = 2\n" });

it("counts the changed statements of deep-learning code, and says why the rest did not run", async () => {
  const { report, status } = await check(repository().root, ["--min-lines-run", "60", "--fail-on", "never"]);
  expect(report.lines).toEqual({
    changed: 5,
    ran: 3,
    notRun: [
      { path: "net.py", lines: [lineOf("self.spare")], why: "layer-not-called" },
      { path: "net.py", lines: [lineOf("x * 2")], why: "guard" },
    ],
  });
  expect(status).toBe(0);
});

it("leads with the count when nothing was traced, and fails below the share that was asked for", async () => {
  const { root } = repository();
  const quiet = await dgrHook(root, ["--no-trace"]);
  expect([quiet.status, quiet.stdout.split("\n")[0]]).toEqual([0, "dgr-hook: ran 0 of 5 changed lines"]);
  expect(quiet.stdout).toContain(`not run net.py:${lineOf("self.spare")}-${lineOf("self.norm =")}, `);
  const strict = await dgrHook(root, ["--no-trace", "--min-lines-run", "1"]);
  expect([strict.status, strict.stderr]).toEqual([1, "dgr-hook: fewer than 1% of the changed lines ran"]);
  const wrong = await dgrHook(root, ["--min-lines-run", "120"]);
  expect([wrong.status, wrong.stderr]).toEqual([2, expect.stringContaining("a percentage from 0 to 100")]);
});

it("counts a line as run if any shard ran it, and keeps the most telling reason", () => {
  const first = lineCount(
    3,
    [1, 2].map((line) => ({ path: "a.py", line, why: "untraced" })),
  );
  const second = lineCount(
    3,
    [2, 3].map((line) => ({ path: "a.py", line, why: "guard" })),
  );
  expect(mergedCounts([first, second])).toEqual({
    changed: 3,
    ran: 2,
    notRun: [{ path: "a.py", lines: [2], why: "guard" }],
  });
});
