/** The Action's handling of events, inputs and tokens. A file that does not parse is the cheapest finding. */
import { readFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { shown, startGitHub } from "../github/fixtures.ts";
import { Job } from "../github/loopback/job.ts";
import { TOKENS } from "../github/loopback/server.ts";
import { testPython } from "../support/python.ts";
import { pathAsOtherUser } from "../support/repository.ts";

const GOOD = "one = 1\ntwo = 2\nthree = 3\nfour = 4\nfive = 5\n";
const BROKEN = GOOD.replace("five = 5", "five = = 5");

test("a shallow merge commit is reviewed at the pull request's own lines, with policy from base", async () => {
  const github = await startGitHub({ "a.py": GOOD, "old/b.py": GOOD });
  const pull = github.openPull({ "a.py": BROKEN, "old/b.py": BROKEN, "c.py": GOOD });
  github.commitToMain({
    "a.py": `# Moves every line of the merge.\n${GOOD}`,
    "pyproject.toml": '[tool.dgr]\nexclude = ["old"]',
  });
  github.push(pull, { "dgr.toml": 'exclude = ["a.py"]' });
  const { status, outputs, log } = await Job.forPull(github, pull).step();
  expect(status, log).toBe(1);
  expect(github.threads(pull)).toMatchObject([{ path: "a.py", line: 5, commit_id: pull.head.sha }]);
  expect(outputs).toMatchObject({ errors: "1", warnings: "0", "models-failed": "0" });
  expect(JSON.parse(readFileSync(outputs.sarif ?? "", "utf8")).runs[0].results).toHaveLength(1);
});

test("the step fails when too few of the changed lines ran", async () => {
  const github = await startGitHub({ "a.py": GOOD });
  const pull = github.openPull({ "seed.py": "import argparse, torch\n\nargparse.ArgumentParser().parse_args()\n" });
  const { status, log, summary } = await Job.forPull(github, pull).step({ "min-lines-run": "50" });
  expect(status, log).toBe(1);
  expect(log).toContain("::error::dgr-hook: not checked: it cannot be shown that 50%25 of the changed lines ran");
  expect(summary).toContain("It ran 0 of 2 changed lines.");
  // The job's tick cannot say so.
  for (const text of [summary, shown(github.summaries(pull)[0])]) expect(text).toMatch(/^### dgr-hook: Not checked/);
  expect(log).toContain("::warning title=not checked::");
});

test("a container's checkout has another owner, and `python` is the one on PATH, not the folder of that name", async () => {
  const github = await startGitHub({ "python/a.py": GOOD });
  const job = Job.forPull(github, github.openPull({ "python/a.py": BROKEN }));
  const PATH = `${pathAsOtherUser()}:${dirname(testPython)}`;
  const { outputs, log } = await job.step({ mode: "check", token: "", python: "python" }, { PATH });
  expect(outputs.errors, log).toBe("1");
});

test("with nothing to trace, a job needs no confinement; a runner's own environment can name its interpreter", async () => {
  const github = await startGitHub({ "a.py": GOOD });
  const job = Job.forPull(github, github.openPull({ "README.md": "Words." }, { fork: true }));
  expect((await job.step({ mode: "check" }, { PATH: process.env.PATH })).status).toBe(0);
  expect((await job.step({ python: "" }, { DGR_PYTHON: "/opt/gone" })).log).toContain("/opt/gone was not found");
});

test("a fork's read-only token gives annotations and a summary, and a path cannot add a command", async () => {
  const github = await startGitHub({ "a.py": GOOD });
  const pull = github.openPull({ "x\n::stop-commands::x ##[error]y.py": BROKEN }, { fork: true });
  const { status, log, summary } = await Job.forPull(github, pull).step({ token: TOKENS.read, "fail-on": "never" });
  expect(status, log).toBe(0);
  expect(log).toMatch(/^::error file=x%0A.*line=5/m);
  expect(log).not.toMatch(/^::stop-commands|##\[/m);
  expect(summary).toContain("1 error");
  expect(github.comments).toEqual([]);
});

test("a fork's report is posted by a later run, which checks out nothing", async () => {
  const github = await startGitHub({ "a.py": GOOD });
  const pull = github.openPull({ "a.py": BROKEN }, { fork: true });
  const checked = await Job.forPull(github, pull).step({ mode: "check", token: TOKENS.read, shard: "1/2" });
  expect([checked.status, github.writes]).toEqual([1, []]);
  const { artifacts, ...workflow_run } = github.finishRun(github.startRun(pull), checked.report());
  const posted = await new Job(github, "workflow_run", { workflow_run }).step({ mode: "post" });
  expect(posted.status, posted.log).toBe(1);
  expect(github.threads(pull)).toHaveLength(1);
  expect(shown(github.summaries(pull)[0])).toContain("shard 2/2 left no report");
});

test("a push, a new branch and a merge group are each compared with their own base", async () => {
  const github = await startGitHub({ "a.py": GOOD, "old.py": BROKEN });
  const before = github.main;
  const pull = github.openPull({ "a.py": BROKEN });
  const head = pull.head.sha;
  const merge_group = github.enqueue(pull);
  const jobs = [
    new Job(github, "push", { before }, head),
    new Job(github, "push", { before: "0".repeat(40) }, head),
    new Job(github, "merge_group", { merge_group }, merge_group.head_sha),
  ];
  for (const job of jobs) {
    const { outputs, log } = await job.step();
    expect(outputs.errors, log).toBe("1");
  }
  expect((await new Job(github, "schedule", {}, head).step()).outputs.errors).toBe("2");
  expect(github.writes).toEqual([]);
});

test("a mistake in the workflow gets one line and exit 2", async () => {
  const github = await startGitHub({ "a.py": GOOD });
  const pull = github.openPull({ "env/bin/python": { mode: "100755", content: "#!/bin/sh\n" } });
  const job = Job.forPull(github, pull);
  const attempts: [Record<string, string>, NodeJS.ProcessEnv, string][] = [
    [{ shard: "3/2" }, {}, "the input `shard` must be i/n"],
    [{ python: "env/bin/python" }, {}, "names files that are committed"],
    [{}, { GITHUB_EVENT_NAME: "pull_request_target" }, "is privileged"],
  ];
  for (const [inputs, variables, reason] of attempts) {
    const { status, log } = await job.step(inputs, variables);
    expect([status, log.split("\n")]).toEqual([2, [expect.stringContaining(reason)]]);
  }
});
