import { describe, expect, test } from "vitest";
import type { Finding } from "../../src/finding/finding.ts";
import type { Report } from "../../src/finding/report.ts";
import { check } from "../support/command.ts";
import { TestRepository } from "../support/repository.ts";
import { edited, IN_MODELS, IN_MODES, IN_NUMBERS, IN_SCRIPTS, IN_STEPS, type Sample } from "./changes.ts";

/** One review of several samples, since starting torch costs more than any of them. */
async function review(samples: readonly Sample[], side: "broken" | "clean"): Promise<Report> {
  const files = (text: (sample: Sample) => string) =>
    Object.fromEntries(samples.map((sample) => [`${sample.name}.py`, text(sample)]));
  const repository = TestRepository.create(
    files(({ base }) => base),
    files((sample) => edited(sample.base, sample[side])),
  );
  return (await check(repository.root)).report;
}

const alarmsOn = ({ findings }: Report, { name }: Sample): Finding[] =>
  findings.filter(({ severity, cause }) => severity !== "note" && cause.path === `${name}.py`);

// A review runs at most four scripts.
describe.each([
  ["models", [...IN_MODELS.slice(0, 5), ...IN_SCRIPTS.slice(0, 4)]],
  ["parameters", [...IN_MODELS.slice(5), ...IN_SCRIPTS.slice(4)]],
  ["numbers and modes", [...IN_NUMBERS, ...IN_MODES]],
  ["steps", IN_STEPS],
])("faults in %s", (_, samples) => {
  let broken: Promise<Report> | undefined;
  let clean: Promise<Report> | undefined;

  test.each(samples)("$name is found, placed and mended", async (sample) => {
    broken ??= review(samples, "broken");
    const alarms = alarmsOn(await broken, sample);
    expect(alarms.map(({ rule }) => rule)).toEqual([sample.rule]);
    const [{ cause, fix }] = alarms as [Finding];
    expect(edited(sample.base, sample.broken).split("\n")[cause.line - 1]).toMatch(sample.cause);
    const written = fix?.edits.flatMap(({ before, after }) => after.filter((line) => !before.includes(line)));
    expect(written?.map((line) => line.trim())).toEqual(sample.patch);
  });

  test.each(samples)("$name is quiet on its clean twin", async (sample) => {
    clean ??= review(samples, "clean");
    const report = await clean;
    expect(report.models.filter(({ path }) => path === `${sample.name}.py`)).toMatchObject([{ status: "passed" }]);
    expect(alarmsOn(report, sample)).toEqual([]);
  });
});
