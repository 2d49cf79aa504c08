import { expect, test } from "vitest";
import type { Story } from "../frameworks/support.ts";
import { net } from "../support/models.ts";
import { modelIn, sharedReview } from "./support.ts";

const LAYERS = "self.a = nn.Linear(8, 16)\nself.mid = nn.Linear(16, 16)\nself.b = nn.Linear(16, 4)";
const base = net(LAYERS, "h = self.a(x)\nh = self.mid(h)\nreturn self.b(h)");
const instead = (expression: string): Story => ({ base, change: ["self.mid(h)", expression] });

const CORRECT = {
  "branch.py": instead("self.mid(torch.cond(self.a.bias.sum() > 0, torch.sin, torch.cos, (h,)))"),
  // The weights of a closure get their gradients.
  "loop.py": instead(
    "torch.while_loop(lambda n, h: n < 2, lambda n, h: (n + 1, self.mid(h)), (torch.tensor(0), h))[1]",
  ),
};

const broken = instead("torch.cond(h.isfinite().all(), lambda h: self.mid(h[:, :3]), self.mid, (h,))");
const review = sharedReview({ ...CORRECT, "broken.py": broken });

test.each(Object.keys(CORRECT))("%s passes", async (path) => {
  const result = await review();
  expect(result.alarmsIn(path)).toEqual([]);
  expect(modelIn(result, path)?.status).toBe("passed");
});

test("a slip inside a branch is an error of shapes", async () => {
  const result = await review();
  expect(result.alarmsIn("broken.py").map(({ rule }) => rule)).toEqual(["shape-mismatch"]);
});
