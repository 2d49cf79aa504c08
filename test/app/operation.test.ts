import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { parseEnv } from "node:util";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { postReport } from "../../src/action/post.ts";
import { readOptions, serverOf } from "../../src/app/options.ts";
import { connectTo } from "../../src/github/connection.ts";
import { startGitHub } from "../github/fixtures.ts";
import { deliveries, freePort } from "../github/loopback/app-process.ts";
import { PRIVATE_KEY, TOKENS, WEBHOOK_SECRET } from "../github/loopback/server.ts";
import type { Run } from "../github/loopback/state.ts";
import { FAR_BUG, farFinding, NET, NET_PATH, reportOf, uploadOf } from "../github/samples.ts";
import { dgrHook, launcher } from "../support/command.ts";
import { temporaryFolder } from "../support/repository.ts";
import { startApp, WITH_WORKFLOW } from "./harness.ts";

const HARMLESS = { [NET_PATH]: NET.replace("0.1", "0.2") };

test("it does not start without a webhook secret", async () => {
  const outcome = await dgrHook(temporaryFolder(), ["app"], { APP_ID: "7", PRIVATE_KEY, WEBHOOK_SECRET: "" });
  expect([outcome.status, outcome.stderr]).toEqual([2, expect.stringContaining("WEBHOOK_SECRET is not set")]);
});

test("with no delivery at all, the sweep reviews, gives up on a silent runner, and takes its late report", async () => {
  const { github, until } = await startApp(WITH_WORKFLOW, { DGR_SWEEP_SECONDS: "0.3", DGR_WAIT_MINUTES: "0.01" });
  github.largestPage = 1;
  const [clean, broken] = [github.openPull(HARMLESS), github.openPull({ [NET_PATH]: FAR_BUG })];
  const run = github.startRun(broken);
  github.finishRun(github.startRun(clean), uploadOf(clean, reportOf([])));
  await until(
    () => github.checkOf(broken)?.conclusion === "neutral" && github.checkOf(clean)?.conclusion === "success",
  );
  expect(github.checkOf(broken)?.output.summary).toContain("is its runner online");
  expect(github.comments).toEqual([]);

  github.finishRun(run, uploadOf(broken, reportOf([farFinding()])));
  await until(() => github.checkOf(broken)?.conclusion === "failure");
  github.say(broken, "maintainer", "/dgr ignore", github.threads(broken)[0]);
  await until(() => github.checkOf(broken)?.conclusion === "success");

  github.faultOf = (operation) => (operation === "git/get-blob" ? "before" : undefined);
  const unread = github.openPull({ "new.py": "import torch\n" });
  await until(() => github.checkOf(unread)?.conclusion === "neutral");
  expect(github.checkOf(unread)?.output.summary).toContain("GitHub did not send the files");
});

test("recheck, a missing workflow, an Action that posted first, and the merge queue", async () => {
  const { github, app, announce, report, answerTo, until } = await startApp({ [NET_PATH]: NET });
  const pull = github.openPull(HARMLESS);
  await announce(pull);
  expect(github.checkOf(pull)).toMatchObject({
    conclusion: "neutral",
    output: { summary: expect.stringContaining("init github") },
  });

  github.finishRun(github.startRun(pull), uploadOf(pull, reportOf([])));
  expect(await answerTo(github.say(pull, "maintainer", "/dgr recheck"))).toBe("Checking again.");
  await until(() => github.checkOf(pull)?.status === "in_progress");
  expect(github.runs).toMatchObject([{ run_attempt: 2 }]);
  await app.deliver(deliveries.run(github.finishRun(github.runs[0] as Run, uploadOf(pull, reportOf([])))));
  await until(() => github.checkOf(pull)?.status === "completed");
  await app.deliver(deliveries.suite(pull.head.sha, "maintainer"));
  await until(() => github.checkOf(pull)?.status === "in_progress");
  expect(github.runs).toMatchObject([{ run_attempt: 3 }]);

  const other = github.openPull({ [NET_PATH]: FAR_BUG });
  const place = { repository: { owner: "acme", repo: "models" }, number: other.number, head: other.head.sha };
  await postReport(connectTo(github.apiUrl, TOKENS.write), place, reportOf([farFinding()]), true);
  expect(await report(other, reportOf([farFinding()]))).toMatchObject({ conclusion: "failure" });
  expect(github.botComments(other).map(({ user }) => user.login)).toEqual(Array(2).fill("github-actions[bot]"));

  await app.deliver(deliveries.mergeGroup(github.main));
  await until(() => github.checks.some(({ head_sha, conclusion }) => head_sha === github.main && conclusion));
});

test("registration offers app.yml to GitHub, and saves credentials with which the App starts", async () => {
  const github = await startGitHub();
  const cwd = temporaryFolder();
  const env = { GHE_HOST: github.host, GHE_PROTOCOL: "http", PORT: String(await freePort()) };
  const child = execa(process.execPath, [launcher, "app", "--register", "https://dgr.example/"], { cwd, env });
  onTestFinished(() => void child.kill());
  const line = await new Promise((resolve) => child.stdout.once("data", resolve));
  const page = new URL(/http\S+/.exec(String(line))?.[0] ?? "");

  const html = (await (await fetch(page)).text()).replace(/&#34;/g, '"');
  expect(JSON.parse(/value="(.*)">/.exec(html)?.[1] ?? "")).toMatchObject({
    public: false,
    default_permissions: { checks: "write" },
    hook_attributes: { url: "https://dgr.example/api/github/webhooks" },
  });
  expect((await fetch(`${page.origin}/registered?code=x&state=guess`)).status).toBe(404);
  expect((await fetch(`${page.origin}/registered${page.search}&code=x`, { redirect: "manual" })).status).toBe(302);
  await child;
  const file = join(cwd, "dgr-hook.env");
  expect(statSync(file).mode & 0o777).toBe(0o600);
  const saved = parseEnv(readFileSync(file, "utf8")) as NodeJS.ProcessEnv;
  expect(readOptions(saved)).toMatchObject({ appId: 7, secret: WEBHOOK_SECRET, apiUrl: github.apiUrl });
});

test.each([
  ["", "https://github.com", "https://api.github.com"],
  ["github.com", "https://github.com", "https://api.github.com"],
  ["acme.ghe.com", "https://acme.ghe.com", "https://api.acme.ghe.com"],
  ["API.Acme.GHE.com", "https://acme.ghe.com", "https://api.acme.ghe.com"],
  ["acme.ghe.com.example", "https://acme.ghe.com.example", "https://acme.ghe.com.example/api/v3"],
  ["git.notghe.com", "https://git.notghe.com", "https://git.notghe.com/api/v3"],
])("GHE_HOST=%s has its own site and API", (GHE_HOST, siteUrl, apiUrl) => {
  expect(serverOf({ GHE_HOST })).toEqual({ siteUrl, apiUrl });
});
