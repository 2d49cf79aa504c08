/** Work is counted as the calls of functions that V8 sees. It must start to count before they are compiled. */
import { Session } from "node:inspector/promises";
import { afterAll, expect, test } from "vitest";
import { LARGE_CHANGES } from "./large-changes.ts";

const session = new Session();
session.connect();
await session.post("Profiler.enable");
await session.post("Profiler.startPreciseCoverage", { callCount: true });
afterAll(() => session.disconnect());

const { DEFAULT_SETTINGS } = await import("../../src/config/settings.ts");
const { review } = await import("../../src/review/review.ts");
const { changeOf } = await import("../support/change.ts");

async function workFor(...sides: Parameters<typeof changeOf>): Promise<number> {
  await session.post("Profiler.takePreciseCoverage");
  const report = await review(await changeOf(...sides), { settings: DEFAULT_SETTINGS, trace: false, device: "cpu" });
  expect(report.models.map(({ name }) => name)).toEqual(["Net"]);
  const { result } = await session.post("Profiler.takePreciseCoverage");
  const functions = result.filter(({ url }) => /\/src\/|\/diff\//.test(url)).flatMap((script) => script.functions);
  return functions.reduce((sum, { ranges }) => sum + (ranges[0]?.count ?? 0), 0);
}

test.each(Object.entries(LARGE_CHANGES))("four times as much of %s is at most five times the work", async (_, make) => {
  const [small, large] = [await workFor(...make(600)), await workFor(...make(2400))];
  expect(large).toBeGreaterThan(small);
  expect(large / small).toBeLessThan(5);
});
