import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { folderOfProgram } from "../../scripts/github-test-tools.js";
import { workflowsFor } from "../../src/action/workflows.ts";
import { packageRoot } from "../../src/support/locations.ts";
import { startGitHub } from "../github/fixtures.ts";
import { Job } from "../github/loopback/job.ts";
import { TOKENS } from "../github/loopback/server.ts";
import { NEAR_BUG, NET_PATH } from "../github/samples.ts";
import { dgrHook, run } from "../support/command.ts";
import { testPython } from "../support/python.ts";
import { TestRepository } from "../support/repository.ts";

test("every form of the workflows passes actionlint, against action.yml's inputs and outputs", async () => {
  const repository = TestRepository.create().write({
    "action/action.yml": readFileSync(join(packageRoot, "action.yml")),
  });
  for (let form = 0; form < 8; form++) {
    const choices = { action: "./action", gpu: Boolean(form & 1), app: Boolean(form & 2), shards: form & 4 ? 3 : 1 };
    for (const [path, text] of workflowsFor(choices))
      repository.write({ [path.replace(".yml", `-${form}.yml`)]: text });
  }
  const { status, stdout } = await run(repository.root, [join(folderOfProgram("actionlint"), "actionlint")]);
  expect([status, stdout]).toEqual([0, ""]);
});

test("`init github` writes the workflows, and never replaces an edited one", async () => {
  const repository = TestRepository.create();
  expect(await dgrHook(repository.root, ["init", "github"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--action"),
  });
  repository.git("remote", "add", "origin", "git@github.example:acme/models.git");
  expect((await dgrHook(repository.root, ["init", "github", "--gpu", "--app"])).status).toBe(0);
  const written = repository.read(".github/workflows/dgr-hook.yml");
  expect(parse(written).jobs.trace).toMatchObject({
    "runs-on": ["self-hosted", "linux", expect.stringContaining("'gpu'")],
    steps: expect.arrayContaining([expect.objectContaining({ uses: "acme/dgr-hook@main" })]),
  });
  const again = await dgrHook(repository.root, ["init", "github"]);
  expect([again.status, again.stderr]).toEqual([2, expect.stringContaining("exists and differs")]);
  expect(repository.read(".github/workflows/dgr-hook.yml")).toBe(written);
  expect(existsSync(repository.path(".github/workflows/dgr-hook-post.yml"))).toBe(false);
});

test("action.yml runs under act from a clean checkout, and posts the review", async () => {
  const github = await startGitHub();
  const pull = github.openPull({ [NET_PATH]: NEAR_BUG });
  const job = Job.forPull(github, pull);
  // No node_modules: the Action installs its own.
  for (const name of ["action.yml", "package.json", "package-lock.json", "bin", "src", "runner", "apidb"]) {
    cpSync(join(packageRoot, name), join(job.workspace, "action", name), { recursive: true });
  }
  const workflow = `on: pull_request
jobs:
  review:
    runs-on: self-hosted
    steps:
      # act's stand-in for actions/checkout leaves out .git.
      - run: cp -a "${job.workspace}/." .
      - id: dgr
        uses: ./action
        with: { python: "${testPython}", fail-on: never }
      - run: echo "errors=\${{ steps.dgr.outputs.errors }}" && test -s "\${{ steps.dgr.outputs.sarif }}"
`;
  writeFileSync(join(job.folder, "workflow.yml"), workflow);
  writeFileSync(join(job.folder, "event.json"), JSON.stringify(job.event));
  const options = [
    ...["--workflows", join(job.folder, "workflow.yml"), "--eventpath", join(job.folder, "event.json")],
    ...["--platform", "self-hosted=-self-hosted", "--container-daemon-socket", "-", "--action-offline-mode"],
    ...["--no-cache-server", "--artifact-server-addr", "127.0.0.1", "--cache-server-addr", "127.0.0.1"],
    ...["--action-cache-path", join(job.folder, "act"), "--secret", `GITHUB_TOKEN=${TOKENS.write}`],
    ...["--env", `GITHUB_API_URL=${github.apiUrl}`, "--env", "GITHUB_REPOSITORY=acme/models"],
  ];
  const env = {
    PATH: [folderOfProgram("bwrap"), process.env.PATH].join(delimiter),
    ACT_DISABLE_VERSION_CHECK: "1",
    DGR_CACHE_DIR: join(job.folder, "cache"),
    npm_config_prefer_offline: "true",
  };
  const { status, stdout, stderr } = await run(
    job.workspace,
    [join(folderOfProgram("act"), "act"), "pull_request", ...options],
    env,
  );
  expect(status, stdout + stderr).toBe(0);
  expect(stdout).toContain("| errors=1");
  expect(github.threads(pull).map(({ body }) => body)).toEqual([expect.stringContaining("```suggestion")]);
});
