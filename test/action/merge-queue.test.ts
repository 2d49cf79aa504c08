/** A file that does not parse is the cheapest error. */
import { expect, test } from "vitest";
import { keyOf } from "../../src/github/identity.ts";
import { withMarker } from "../../src/github/markers.ts";
import { startApp } from "../app/harness.ts";
import { startGitHub } from "../github/fixtures.ts";
import { deliveries } from "../github/loopback/app-process.ts";
import { Job } from "../github/loopback/job.ts";
import { Refusal } from "../github/loopback/operations.ts";
import { type LoopbackGitHub, TOKENS } from "../github/loopback/server.ts";
import { APP, now } from "../github/loopback/state.ts";

const BROKEN = "one = = 1\n";

function jobOf(github: LoopbackGitHub, merge_group: ReturnType<LoopbackGitHub["enqueue"]>) {
  const job = new Job(github, "merge_group", { merge_group }, merge_group.head_sha);
  return (inputs: Record<string, string> = {}) => job.step({ mode: "check", token: TOKENS.read, ...inputs });
}

function keysIn(report: string): string[] {
  return JSON.parse(report).findings.map(keyOf);
}

test("a dismissal holds in the queue, also for a job that only posts, and where the queue is not shown", async () => {
  const github = await startGitHub();
  const pull = github.openPull({ "a.py": BROKEN });
  await Job.forPull(github, pull).step();
  github.say(pull, "maintainer", "/dgr ignore", github.threads(pull)[0]);
  const merge_group = github.enqueue(pull);
  const step = jobOf(github, merge_group);
  const writes = github.writes.length;

  github.failOnce("query", "before");
  const checked = await step();
  expect([checked.status, checked.outputs.errors], checked.log).toEqual([0, "0"]);
  expect(checked.log).toContain("syntax-error at a.py:1 was dismissed on #1");
  github.showsQueue = false;
  expect((await step()).status).toBe(0);

  github.finishRun(github.startRun(pull, { id: 1, event: "merge_group" }), checked.report());
  const post = () => new Job(github, "merge_group", { merge_group }).step({ mode: "post" });
  expect(await post()).toMatchObject({ status: 0, outputs: { errors: "0" } });
  github.faultOf = (operation) => (operation === "pulls/get" ? new Refusal(403, "Not accessible") : undefined);
  expect(await post()).toMatchObject({ status: 1, log: expect.stringContaining("`pull-requests: read`") });
  expect(github.writes).toHaveLength(writes);
});

test("a group has the dismissals of each of its pull requests, even one that was merged meanwhile", async () => {
  const github = await startGitHub();
  github.largestPage = 2;
  const pulls = ["a", "b", "c"].map((name) => github.openPull({ [`${name}.py`]: BROKEN }));
  const base_sha = github.main;
  const last = pulls.map((pull) => github.enqueue(pull)).reduce((_, group) => group);
  const step = jobOf(github, { ...last, base_sha });
  const undismissed = await step();
  expect([undismissed.status, undismissed.outputs.errors]).toEqual([1, "3"]);
  const keys = keysIn(undismissed.report());
  for (const [index, pull] of pulls.entries()) github.say(pull, "maintainer", `/dgr ignore ${keys[index]}`);
  github.mergeFirstInQueue();
  const { status, log } = await step();
  expect(status, log).toBe(0);
});

test("no word of an author, a bot or another pull request dismisses anything in the queue", async () => {
  const github = await startGitHub();
  const ahead = github.openPull({ "ahead.txt": "" });
  const behind = github.openPull({ "behind.txt": "" });
  const pull = github.openPull({ "a.py": BROKEN }, { fork: true });
  github.enqueue(ahead);
  const step = jobOf(github, github.enqueue(pull, `Merge pull request #${behind.number} (#${ahead.number})`));
  github.enqueue(behind);
  const ignored = keysIn((await step()).report());
  const command = `/dgr ignore ${ignored[0]}`;
  const record = withMarker("summary", { head: pull.head.sha, ignored, findings: [] }, "");
  for (const other of [ahead, behind]) github.say(other, "maintainer", command);
  for (const body of [command, record]) {
    github.say(pull, "visitor", body);
    github.addComment(pull, { login: "echo[bot]", type: "Bot" }, body);
  }
  github.checks.push({
    ...{ id: 1, app: APP, name: "dgr-hook", head_sha: pull.head.sha, external_id: `dgr-hook:1:${pull.number}` },
    ...{ status: "completed", conclusion: "neutral", started_at: now(), output: { title: null, summary: null } },
  });
  expect(await step()).toMatchObject({ status: 1, outputs: { errors: "1" } });
});

test("what the App took as dismissed holds without the command, and its own check lets the group pass", async () => {
  const { github, app, report, until } = await startApp();
  const pull = github.openPull({ "a.py": BROKEN });
  await report(pull, (await Job.forPull(github, pull).step({ mode: "check" })).report());
  const command = github.say(pull, "maintainer", "/dgr ignore", github.threads(pull)[0]);
  await app.deliver(deliveries.comment(command));
  await until(() => github.checkOf(pull)?.conclusion !== "failure");
  github.comments = github.comments.filter((comment) => comment !== command);

  const group = github.enqueue(pull);
  const { status, log } = await jobOf(github, group)();
  expect(status, log).toBe(0);
  github.failOnce("checks/create", "before");
  await app.deliver(deliveries.mergeGroup(group.head_sha));
  const check = await until(() => github.checks.find(({ head_sha }) => head_sha === group.head_sha));
  expect(check.conclusion).toBe("neutral");
});

test("an ignore comment that the pull request wrote counts no more in the queue than before it", async () => {
  const github = await startGitHub();
  const misspelt = "import torch\n\ntorch.sum(torch.ones(1), keepdimm=True)  # dgr: ignore[wrong-arguments]\n";
  const group = github.enqueue(github.openPull({ "a.py": misspelt }));
  const pushed = await new Job(github, "push", { before: group.base_sha }, group.head_sha).step();
  const queued = await jobOf(github, group)();
  expect([pushed.outputs.errors, queued.outputs.errors], pushed.log).toEqual(["0", "1"]);
});
