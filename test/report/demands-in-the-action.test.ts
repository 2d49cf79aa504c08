import { expect, test } from "vitest";
import { startGitHub } from "../github/fixtures.ts";
import { Job } from "../github/loopback/job.ts";

test("the Action fails as the command does where a deletion cannot be run, if it was asked to", async () => {
  const kept =
    "import not_installed\nimport torch\n\n\nclass Net(torch.nn.Module):\n    def forward(self, x):\n        return x + int(not_installed.SHIFT)\n";
  const github = await startGitHub({ "net.py": kept.replace("return", "x = x * 2\n        return") });
  const job = Job.forPull(github, github.openPull({ "net.py": kept }));
  const asked = await job.step({ mode: "check", "min-lines-run": "100", "expect-same": "true" });
  expect(asked.status, asked.log).toBe(1);
  expect(asked.log).toContain("not checked: it cannot be shown that 100%25 of the changed lines ran");
  expect(asked.log).toContain("not checked: it cannot be shown that behaviour is the same");
  expect((await job.step({ mode: "check" })).status).toBe(0);
});
