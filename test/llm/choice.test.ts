import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { chooseLlm } from "../../src/config/llm-choice.ts";
import { Command } from "../../src/llm/command.ts";
import { dgrHook } from "../support/command.ts";
import { llmServer, refuses, responds, says } from "../support/llm-server.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";

const TEAM = { model: "team", baseUrl: "https://llm.example.invalid/v1" };

test("the flags come before the user's settings, and those before the repository's", () => {
  const user = { command: "KEY=secret /opt/bin/ask --key secret", tokens: 9000 };
  expect(chooseLlm({ given: {}, repository: TEAM })).toMatchObject({ ...TEAM, review: undefined });
  expect(chooseLlm({ given: {}, user, repository: { ...TEAM, review: true } })).toMatchObject({
    ...user,
    model: "ask",
    review: true,
  });
  expect(chooseLlm({ given: { ...TEAM, review: false }, user: { ...user, review: true } })).toMatchObject({
    ...TEAM,
    review: false,
  });
  expect(chooseLlm({ given: {}, repository: { review: true } })?.refusal).toContain("init model");
  expect(() => chooseLlm({ given: { review: true } })).toThrow("init model");
});

test("a repository cannot have a secret of its choice sent to a server of its choice", () => {
  const repository = { ...TEAM, keyVariable: "CLOUD_SECRET" };
  expect(chooseLlm({ given: {}, repository })?.refusal).toContain("CLOUD_SECRET to llm.example.invalid");
  const allowed = [
    { given: {}, repository: { ...repository, keyVariable: "MY_LLM_KEY" } },
    { given: {}, repository: { ...repository, baseUrl: "http://localhost:8080/v1" } },
    { given: TEAM, repository },
    { given: {}, repository, isRepositoryTrusted: true },
  ];
  expect(allowed.map((sources) => chooseLlm(sources)?.refusal)).toEqual(Array(4).fill(undefined));
});

test("a repository cannot name a command", async () => {
  const { root } = TestRepository.create(
    { "dgr.toml": '[llm]\ncommand = "touch ran"\nreview = true\n' },
    { "a.py": "x = 1\n" },
  );
  expect(await dgrHook(root)).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("unknown key `llm.command`"),
  });
});

test("a command that fails or stalls gives no answer, and leaves nothing running", async () => {
  const folder = temporaryFolder();
  const question = {
    messages: [{ role: "user" as const, content: "$(touch ran)" }],
    schema: {},
    room: { usual: 1, most: 1 },
  };
  const ask = (command: string, signal = new AbortController().signal) =>
    new Command(command, folder).ask(question, signal);
  expect([await ask("cat"), existsSync(join(folder, "ran"))]).toEqual([{ text: "$(touch ran)" }, false]);
  await expect(ask("exit 3")).rejects.toThrow("failed with status 3");
  // The pipe stays open for as long as `sleep` lives.
  await expect(ask("sleep 600 | cat", AbortSignal.timeout(200))).rejects.toThrow("did not answer in time");
});

test("`init model` saves a model only once it has answered", async () => {
  const home = temporaryFolder();
  const file = join(home, "dgr-hook/settings.toml");
  const init = (...args: string[]) => dgrHook(home, ["init", "model", ...args], { XDG_CONFIG_HOME: home });
  expect(await init()).toMatchObject({ status: 2, stderr: expect.stringContaining("--command") });
  const closed = await llmServer(refuses(401, ""));
  expect(await init("--url", closed.url, "--model", "m")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("401"),
  });
  expect(existsSync(file)).toBe(false);

  const server = await llmServer(responds(200, { data: [{ id: "only-one" }] }), says('{"ready": true}'));
  expect((await init("--url", server.url)).status).toBe(0);
  expect(readFileSync(file, "utf8")).toBe(
    `version = 1\n\n[llm]\nmodel = "only-one"\nurl = "${server.url}"\nreview = true\n`,
  );
});
