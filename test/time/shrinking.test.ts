import { expect, test } from "vitest";
import { edited, patchIn, reviewOf, verdictsIn } from "../support/models.ts";

const BIG = `import torch
from torch import nn


class Net(nn.Module):
    def __init__(self, dim=2048, heads=8, depth=6):
        super().__init__()
        self.rates = [0.0] * 6
        self.blocks = nn.ModuleList(nn.Linear(dim, dim) for _ in range(depth))
        self.drops = nn.ModuleList(nn.Dropout(self.rates[index]) for index in range(depth))
        self.out = nn.Linear(dim, 5)

    def forward(self, x):
        for index, (block, drop) in enumerate(zip(self.blocks, self.drops)):
            x = drop(block(x))
        return self.out(x)
`;
const SCRIPT = `${BIG}

if __name__ == "__main__":
    Net()(torch.zeros(2, 2048))
`;
const DEEP_BRANCH = "            if index == 4:\n                x = x[:, :7]\n        return";

test.each<[string, string, [string, string], string | undefined]>([
  ["a width that fits only the real sizes is no error", BIG, ["Linear(dim, 5)", "Linear(2048, 5)"], undefined],
  ["nor is a layer that only the whole model has", SCRIPT, ["self.out(x)", "self.out(self.blocks[5](x))"], undefined],
  ["a change to a size that would be shrunk is seen", BIG, ["depth=6", "depth=7"], "depth=7"],
  ["a condition on a deep layer is met", SCRIPT, ["        return", DEEP_BRANCH], "x = x[:, :7]"],
])("%s", async (_, base, change, cause) => {
  const report = await reviewOf({ "net.py": base }, { "net.py": edited(base, change) });
  const errors = report.findings.filter(({ severity }) => severity === "error");
  expect(errors.map((each) => each.cause.source)).toEqual(cause ? [expect.stringContaining(cause)] : []);
  expect(report.models.map(({ status }) => status)).toEqual([cause ? "failed" : "passed"]);
});

test("a model that is too large for real values gets them shrunken", async () => {
  const report = await reviewOf({ "net.py": BIG }, { "net.py": edited(BIG, ["self.out(x)", "self.out(x.relu())"]) });
  expect(report.models).toMatchObject([{ status: "passed", device: "cpu" }]);
});

test("so does one that takes its sizes as further keywords", async () => {
  const base = edited(
    BIG,
    ["dim=2048, heads=8, depth=6):", "**sizes):"],
    ["        self.rates", '        dim, depth = sizes["dim"], sizes["enc_depth"]\n        self.rates'],
  ).concat('\n\nif __name__ == "__main__":\n    Net(dim=2048, heads=8, enc_depth=6)(torch.zeros(2, 2048))\n');
  const report = await reviewOf({ "net.py": base }, { "net.py": edited(base, ["self.out(x)", "self.out(x.relu())"]) });
  expect(report.models).toMatchObject([{ status: "passed", device: "cpu", behaviour: { status: "differs" } }]);
});

test("a failure is told, and repaired, in the real sizes", async () => {
  const report = await reviewOf(
    { "net.py": BIG },
    { "net.py": edited(BIG, ["self.out(x)", "self.out(torch.cat([x, x], 1))"]) },
  );
  expect(verdictsIn(report, "net.py")).toEqual([expect.stringContaining("error shape-mismatch"), "Net failed"]);
  expect(report.findings[0]?.message).toMatch(/2048.*4096/);
  expect(patchIn(report, "net.py")).toEqual([expect.stringMatching(/Linear\((2 \* dim|dim \* 2), 5\)/)]);
});
