import { expect, it } from "vitest";
import { edited, net, patchIn, reviewOf, verdictsIn } from "../support/models.ts";

const model = net(
  "self.conv = nn.Conv2d(3, 4, 3, padding=1)\nself.head = nn.Linear(4 * 16 * 16, 10)",
  "return self.head(F.max_pool2d(self.conv(x), 2).flatten(1))",
);
const script = `import argparse
import torch
from net import Net

parser = argparse.ArgumentParser()
parser.add_argument("--crop", type=int, default=32)
args = parser.parse_args()
images = torch.load("absent.pt")[..., : args.crop, : args.crop]
print(Net()(images))
`;
const smallerCrop = edited(script, ["default=32", "default=24"]);
const smallerHead = edited(model, ["16 * 16", "12 * 12"]);

it("holds a model to the size that its script declares for absent data", async () => {
  const folders = ["crop", "head", "both"];
  const report = await reviewOf(
    Object.fromEntries(
      folders.flatMap((folder) => [
        [`${folder}/net.py`, model],
        [`${folder}/train.py`, script],
      ]),
    ),
    {
      "crop/train.py": smallerCrop,
      "head/net.py": smallerHead,
      "both/train.py": smallerCrop,
      "both/net.py": smallerHead,
    },
  );
  expect(verdictsIn(report, "crop/train.py")).toEqual([
    'error shape-mismatch: parser.add_argument("--crop", type=int, default=24)',
  ]);
  expect(patchIn(report, "crop/train.py")).toEqual(["self.head = nn.Linear(4 * 12 * 12, 10)"]);
  expect(verdictsIn(report, "head/net.py")).toEqual([
    "error shape-mismatch: self.head = nn.Linear(4 * 12 * 12, 10)",
    "Net failed",
  ]);
  expect([...verdictsIn(report, "both/train.py"), ...verdictsIn(report, "both/net.py")]).toEqual(["Net passed"]);
});
