import { expect, test } from "vitest";
import { mergeReports } from "../../src/github/runs/merge.ts";
import { parseRunReport } from "../../src/github/runs/run-report.ts";
import type { Pull } from "./loopback/state.ts";
import { farFinding, nearFinding, reportOf, uploadOf } from "./samples.ts";

const pull = { head: { sha: "a".repeat(40) } } as Pull;
const parsed = (differences: object) => parseRunReport(uploadOf(pull, reportOf([{ ...farFinding(), ...differences }])));
const edit = farFinding().fix?.edits[0];
const withEdits = (...edits: object[]) => ({ fix: { edits, verifiedBy: "x" } });

test("a newer version's rules pass, and its extra fields are dropped", () => {
  const [finding] = parsed({ rule: "a-future-rule", confidence: 1 }).findings;
  expect(finding).toEqual({ ...farFinding(), rule: "a-future-rule" });
});

test.each<[string, object]>([
  ["severity", { severity: "fatal" }],
  ["rule", { rule: "[x](y)" }],
  ["cause.line", { cause: { path: "a.py", line: 0 } }],
  ["cause.path", { cause: { path: "/a.py", line: 1 } }],
  ["fix.edits.0.path", withEdits({ ...edit, path: "models/../.github/x.yml" })],
  ["fix.edits.0.after.0", withEdits({ ...edit, after: ["x = 1\rhidden()"] })],
  ["fix.edits.0", withEdits({ ...edit, endLine: 99 })],
  ["fix.edits", withEdits({ ...edit }, { ...edit })],
])("a bad %s refuses the report", (field, differences) => {
  expect(() => parsed(differences)).toThrow(`\`findings.0.${field}\` is not valid`);
});

test("shards merge into one finding for each cause, which names all its models", () => {
  const model = { name: "Big", path: "big.py" };
  const merged = mergeReports([
    reportOf([{ ...nearFinding(), severity: "note" }, farFinding()], { models: [{ ...model, status: "skipped" }] }),
    reportOf([{ ...farFinding(), models: ["Big"] }], { models: [{ ...model, status: "failed" }] }),
  ]);
  expect(merged.findings.map(({ severity, models }) => [severity, models])).toEqual([
    ["error", ["SmallNet", "Big"]],
    ["note", ["SmallNet"]],
  ]);
  expect(merged.models).toEqual([{ ...model, status: "failed" }]);
});
