import { expect, test } from "vitest";
import { check } from "../support/command.ts";
import { llmServer, patchOf, refuses, says } from "../support/llm-server.ts";
import { TestRepository } from "../support/repository.ts";
import { NET, SMALL_NET } from "../support/widened-layer.ts";

// The model runs only where the key is out of sight.
const BASE = `import os

from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        assert "the-key" not in os.environ.values()
        self.parts = nn.ModuleDict({"body": nn.Linear(4, 2)})

    def forward(self, x):
        return self.parts["body"](x)
`;
const RENAMED = BASE.replace('{"body"', '{"main trunk"');
const MENDED = RENAMED.replace('["body"]', '["main trunk"]');
const configuration = (url: string): string => `[llm]\nmodel = "small"\nurl = "${url}"\nkey-variable = "WORD"\n`;

test("applies the model's patch where no rule has one, and keeps the key from the traced code", async () => {
  const server = await llmServer(says(patchOf("net.py", [13, 'return self.parts["main trunk"](x)'])));
  const repository = TestRepository.create(
    { "net.py": BASE, "dgr.toml": configuration(server.url) },
    { "net.py": RENAMED },
  );
  const { report, status } = await check(repository.root, ["--fix"], { WORD: "the-key" });
  expect(status).toBe(1);
  expect(report.findings).toMatchObject([{ severity: "error", fix: { writtenBy: "small" } }]);
  expect(repository.read("net.py")).toBe(MENDED);
  expect(server.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer the-key"]);
});

test("still reports the finding when the server fails", async () => {
  const server = await llmServer(refuses(401, "unknown key"));
  const repository = TestRepository.create({ "net.py": BASE }, { "net.py": RENAMED });
  const { report, status } = await check(repository.root, ["--llm-model", "small", "--llm-url", server.url]);
  expect(status).toBe(1);
  expect(report.findings[0]?.fix).toBeUndefined();
  expect(report.findings[0]?.details).toContain("no patch from small: the server answered with status 401");
});

test("asks nobody because of a key in the environment", async () => {
  const server = await llmServer(says("{}"));
  const repository = TestRepository.create({ "net.py": BASE }, { "net.py": RENAMED });
  const { status } = await check(repository.root, [], { OPENAI_API_KEY: "key", OPENAI_BASE_URL: server.url });
  expect([status, server.requests]).toEqual([1, []]);
});

test("asks nobody when a rule has a patch", async () => {
  const server = await llmServer(says("{}"));
  const repository = TestRepository.create(SMALL_NET, { "models/net.py": NET.widened });
  await check(repository.root, ["--fix", "--llm-model", "small", "--llm-url", server.url]);
  expect([repository.read("models/net.py"), server.requests]).toEqual([NET.mended, []]);
});
