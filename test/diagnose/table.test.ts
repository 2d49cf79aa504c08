import { expect, it } from "vitest";
import { type Evidence, rulingOn, VERDICTS } from "../../src/diagnose/verdicts/table.ts";

const BROKE: Evidence = { head: "raises", base: "passes", ground: "offered" };
const NEW = { base: "lacks it" } as const;

const RULINGS: [Partial<Evidence>, string, string?][] = [
  [{ head: "passes" }, "passes"],
  [{ flaw: "it fails in its own code", noValueHelps: true }, "flawed"],
  [{ ground: undefined, mendedAt: "line" }, "no-ground", "note"],
  [{ head: "refuses", isVouchedFor: true }, "refused", "note"],
  [{ head: "refuses", ground: "made" }, "broke", "error"],
  [{ head: "refuses", noValueHelps: true }, "broke", "error"],
  [{ base: "fails alike", noValueHelps: true, mendedAt: "definition" }, "failed-before", "note"],
  [{ base: "fails alike", mendedAt: "line" }, "proven", "error"],
  [{ otherValuesPass: true }, "other-values"],
  [{}, "broke", "error"],
  [{ head: "fails" }, "broke", "warning"],
  [{ ...NEW, noValueHelps: true }, "proven", "error"],
  [{ ...NEW, head: "fails", isVouchedFor: true }, "proven", "warning"],
  [{ ...NEW, mendedAt: "definition" }, "proven", "error"],
  [{ ...NEW, ground: "made", mendedAt: "elsewhere" }, "unproven", "note"],
];

it.each(RULINGS)("%j is judged as %s", (evidence, row, severity) => {
  expect(rulingOn({ ...BROKE, ...evidence })).toMatchObject({ row, severity });
});

it("has a case above for every row", () => {
  expect(new Set(RULINGS.map(([, row]) => row))).toEqual(new Set(VERDICTS.map(({ name }) => name)));
});
