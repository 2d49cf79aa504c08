import { expect, test } from "vitest";
import { edited, net, reviewOf, verdictsIn } from "../support/models.ts";

const NET = net("self.stem = nn.Sequential(nn.Flatten(), nn.Linear(12, 8))", "return self.stem(x)");
const WRAPPER = `from torch import nn


class Wrapper(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.flatten, self.embed = inner.stem[:2]
        self.head = nn.Linear(8, 2)

    def forward(self, x):
        return self.head(self.embed(self.flatten(x)))
`;
const readme = (use: string): string =>
  `# Use\n\n\`\`\`python\nimport torch\nfrom net import Net\nfrom wrapper import Wrapper\n\n${use}\n\`\`\`\n`;
const reviewed = async (use: string, ...edit: [string, string]) =>
  verdictsIn(
    await reviewOf({ "net.py": NET, "wrapper.py": WRAPPER, "README.md": readme(use) }, { "net.py": edited(NET, edit) }),
    "net.py",
  ).filter((verdict) => !verdict.startsWith("note"));

test("the README's example puts together models that nothing else does", async () => {
  const use = "Wrapper(Net())(torch.rand(4, 3, 4))";
  expect(await reviewed(use, "nn.Linear(12, 8)", "nn.LayerNorm(12), nn.Linear(12, 8)")).toContainEqual(
    expect.stringMatching(/^error shape-mismatch: self.stem =/),
  );
  expect(await reviewed(use, "nn.Linear(12, 8)", "nn.Linear(12, 8), nn.ReLU()")).toEqual(["Net passed"]);
});

test("an example that fails in its own lines is out of date, and no fault of the change", async () => {
  const use = "Net()(torch.rand(4, 3, 4)) + torch.rand(8)";
  expect(await reviewed(use, "nn.Linear(12, 8)", "nn.Linear(12, 9)")).not.toContainEqual(
    expect.stringMatching(/^error/),
  );
});
