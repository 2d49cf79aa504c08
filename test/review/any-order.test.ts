/** A report depends on the change alone: not on earlier checks, on what is warm, on the cores or on which job ends first. */
import { totalmem } from "node:os";
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Report } from "../../src/finding/report.ts";
import { check } from "../support/command.ts";
import { edited, net } from "../support/models.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";

const NET = `${net("self.a = nn.Linear(8, 16)\nself.b = nn.Linear(16, 4)", "return self.b(self.a(x).relu())")}
    def training_step(self, batch):
        x, y = batch
        loss = F.cross_entropy(self(x), y)
        return loss
`;
const script = (name: string, body: string): string => `import os
import time

import torch
from net import Net

if __name__ == "__main__":
    time.sleep(0.5 * (os.environ.get("LAST") == "${name}"))
    net = Net()
    ${body}
`;
const FILES = {
  "net.py": NET,
  "show.py": script("show", "net(torch.rand(3, 8))"),
  "train.py": script(
    "train",
    `optimizer = torch.optim.SGD(net.parameters(), lr=0.1)
    net(torch.rand(5, 8))
    net.training_step((torch.rand(5, 8), torch.randint(4, (5,)))).backward()
    optimizer.step()`,
  ),
};
const CHANGES = {
  negatedLoss: edited(NET, ["loss = F", "loss = -F"]),
  negatedResult: edited(NET, ["return loss", "return -loss"]),
  rewritten: edited(NET, ["F.cross_entropy(self(x), y)", "F.nll_loss(self(x).log_softmax(1), y)"]),
};
type Name = keyof typeof CHANGES;

test("the same changes get the same reports in any order, warm or cold", async () => {
  const repository = TestRepository.create(FILES);
  const rounds = [
    { env: { LAST: "train" } },
    { env: { LAST: "show", DGR_DAEMON: "0", DGR_CACHE_DIR: temporaryFolder() } },
    // A job that may take all the memory runs alone.
    { env: {}, settings: `limits.memory-mb = ${Math.floor(totalmem() / 2 ** 20)}` },
  ];
  const names = Object.keys(CHANGES) as Name[];
  const shuffled = fc.shuffledSubarray(names, { minLength: names.length });
  const [orders = []] = fc.sample(
    fc.uniqueArray(shuffled, { selector: String, minLength: rounds.length, maxLength: rounds.length }),
    { seed: 20, numRuns: 1 },
  );

  const first = new Map<Name, { status?: number; report: Report }>();
  for (const [round, { env, settings = "" }] of rounds.entries()) {
    for (const name of orders[round] ?? []) {
      repository.write({ "net.py": CHANGES[name], "dgr.toml": settings }).git("add", "net.py");
      const { status, report } = await check(repository.root, ["--expect-same"], env);
      if (round === 0) first.set(name, { status, report });
      else expect({ status, report }, `${name} in round ${round + 1}`).toEqual(first.get(name));
    }
  }
  const verdicts = names.map((name) => [first.get(name)?.status, first.get(name)?.report.models[0]?.behaviour?.status]);
  expect(verdicts).toEqual([
    [1, "differs"],
    [1, "differs"],
    [0, "same"],
  ]);
}, 600_000);
