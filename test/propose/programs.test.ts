/** The explorer varies the calls that traced runs made, and calls what depends on the change. */
import { describe, expect, it } from "vitest";
import type { Report } from "../../src/finding/report.ts";
import { reviewOf, verdictsIn } from "../support/models.ts";
import { PROGRAMS } from "./programs.ts";

const FILES_IN_A_REVIEW = 6;
const rows = Object.entries(PROGRAMS);

describe.each(rows.flatMap((_, at) => (at % FILES_IN_A_REVIEW ? [] : [at])))("programs from %i on", (start) => {
  const group = rows.slice(start, start + FILES_IN_A_REVIEW);
  const files = (side: 0 | 1) => Object.fromEntries(group.map(([name, texts]) => [`${name}.py`, texts[side] ?? null]));
  let review: Promise<Report> | undefined;

  it.each(group)("%s", async (name, [, , ...expected]) => {
    review ??= reviewOf(files(0), files(1));
    const report = await review;
    expect(verdictsIn(report, `${name}.py`).map((verdict) => verdict.split(":")[0])).toEqual(expected);
    const errors = report.findings.filter(({ severity, cause }) => severity === "error" && cause.path === `${name}.py`);
    expect(errors.filter(({ witness }) => !witness?.text.includes(`from ${name} import`))).toEqual([]);
  });
});
