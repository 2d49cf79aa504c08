import { expect, test } from "vitest";
import { deadlineOf } from "../../src/cli/time-budget.ts";
import { loadSettings } from "../../src/config/load-settings.ts";
import { changeOf } from "../support/change.ts";

const { limits } = await loadSettings((await changeOf({}, {})).head);
const reviewer = { model: "any", review: true };

test("a model's review gives the runs before it no more time than they have without it", () => {
  const [plain, reviewed] = [deadlineOf({}, limits), deadlineOf({}, limits, reviewer)];
  expect((reviewed.copy().sooner().millisecondsLeft - plain.millisecondsLeft) / 10_000).toBeCloseTo(0, 0);
  expect(reviewed.millisecondsLeft / plain.millisecondsLeft).toBeGreaterThan(7);
});

test("a budget that the user set is shared in halves", () => {
  const deadline = deadlineOf({ timeBudget: 6000 }, limits, reviewer);
  expect(deadline.millisecondsLeft).toBeLessThan(6_000_000);
  expect(deadline.sooner().millisecondsLeft / deadline.millisecondsLeft).toBeCloseTo(0.5);
});
