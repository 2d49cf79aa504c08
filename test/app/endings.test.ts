/** Whatever goes wrong, the App's check ends, and never as if the code had passed. */
import { expect, test } from "vitest";
import { shown } from "../github/fixtures.ts";
import { deliveries } from "../github/loopback/app-process.ts";
import { Refusal } from "../github/loopback/operations.ts";
import { FAR_BUG, farFinding, NET_PATH, reportOf, uploadOf } from "../github/samples.ts";
import { startApp } from "./harness.ts";

const TOO_LONG = "Server Error: Sorry, this diff is taking too long to generate.";

const refusing = (refused: string, status: number, message: string) => (operation: string) =>
  operation === refused ? new Refusal(status, message) : undefined;

test("where GitHub refuses the diff or the comments, the check still gives the workflow's verdict", async () => {
  const { github, report } = await startApp();
  const refusals: [string, number, string, string][] = [
    ["pulls/list-files", 422, TOO_LONG, "could not make this pull request's diff"],
    ["pulls/list-files", 500, TOO_LONG, "could not make this pull request's diff"],
    ["repos/compare-commits-with-basehead", 422, TOO_LONG, "taking too long"],
    ["pulls/create-review", 403, "The conversation is locked", "96 * 8"],
  ];
  for (const [operation, status, message, said] of refusals) {
    github.faultOf = refusing(operation, status, message);
    const pull = github.openPull({ [NET_PATH]: `${FAR_BUG}# ${operation}\n` });
    const { conclusion, output } = await report(pull, reportOf([farFinding()]));
    expect([conclusion, output.summary], operation).toEqual(["failure", expect.stringContaining(said)]);
  }
  expect(shown(github.comments.find(({ pull }) => pull === 1))).toContain("96 * 8");
});

test("any other failure cancels the check with its reason, until a later pass succeeds", async () => {
  const { github, app, report, until } = await startApp();
  const operations = ["git/get-tree", "actions/list-workflow-run-artifacts", "issues/list-comments"];
  for (const operation of operations) {
    github.faultOf = refusing(operation, 422, "No, @someone");
    const pull = github.openPull({ [NET_PATH]: FAR_BUG });
    const check = await report(pull, reportOf([farFinding()]));
    expect(check).toMatchObject({
      conclusion: "cancelled",
      output: { summary: expect.stringContaining("`@someone`") },
    });
    github.faultOf = () => undefined;
    await app.deliver(deliveries.pull("reopened", pull));
    await until(() => github.checkOf(pull)?.conclusion === "failure");

    // A verdict that was given stays.
    github.faultOf = refusing("issues/list-comments", 422, `After ${operation}`);
    await app.deliver(deliveries.pull("reopened", pull));
    await until(() => app.log.includes(`After ${operation}`));
    expect(github.checkOf(pull)?.conclusion).toBe("failure");
  }

  // A server's error is tried again first.
  github.faultOf = (operation) => (operation === "issues/create-comment" ? "before" : undefined);
  const pull = github.openPull({ [NET_PATH]: FAR_BUG });
  await app.deliver(deliveries.run(github.finishRun(github.startRun(pull), uploadOf(pull, reportOf([farFinding()])))));
  await until(() => github.checkOf(pull)?.conclusion === "cancelled");
});

test("a check that waits is cancelled by a newer commit, and when the pull request is closed", async () => {
  const { github, app, announce, until } = await startApp();
  const pull = github.openPull({ [NET_PATH]: FAR_BUG });
  await announce(pull);
  github.push(pull, { "notes.txt": "" });
  await announce(pull, "synchronize");
  expect(github.checks).toMatchObject([{ conclusion: "cancelled" }, { status: "in_progress" }]);
  pull.state = "closed";
  await app.deliver(deliveries.pull("closed", pull));
  await until(() => github.checkOf(pull)?.conclusion === "cancelled");
});
