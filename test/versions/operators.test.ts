/** Code that needs what this machine lacks, or what a script gives it, is not broken. */
import { expect, test } from "vitest";
import type { Story } from "../frameworks/support.ts";
import { calledWith, net } from "../support/models.ts";
import { modelIn, sharedReview } from "./support.ts";

const LAYERS = "self.a = nn.Linear(8, 16)\nself.b = nn.Linear(16, 4)";
const NET = net(LAYERS, "h = self.a(x)\nreturn self.b(h)");
const before = (statement: string): Story["change"] => ["return self.b(h)", `${statement}\n        return self.b(h)`];

const KERNELS = `
library = torch.library.Library("fused", "DEF")
library.define("scale(Tensor x) -> Tensor")
library.impl("scale", lambda x: x * 2, "CUDA")
library.define("unwritten(Tensor x) -> Tensor")


class Scale(torch.autograd.Function):
    forward = staticmethod(lambda context, x: x * 2)
    backward = staticmethod(lambda context, gradient: torch.ops.fused.scale(gradient))
`;
const withKernels = (statement: string): Story => ({ base: NET + KERNELS, change: before(statement) });

const trainedUnder = (device: string): string => `

if __name__ == "__main__":
    model = Net()
    with torch.autocast("${device}", torch.bfloat16):
        out = model(torch.randn(5, 8))
    out.float().sum().backward()
`;
const REFUSAL = "assert h.dtype in (torch.float16, torch.bfloat16)";

const NEED_A_GPU = {
  "fused.py": { base: NET + KERNELS + calledWith("torch.randn(5, 8)"), change: before("h = torch.ops.fused.scale(h)") },
  "stock.py": { base: NET, change: before("h = torch._fused_dropout(h, 0.5)[0]") },
  "asserted.py": { base: NET, change: before("assert h.is_cuda") },
  "refused.py": {
    base: NET,
    change: before('if h.device.type != "cuda":\n            raise ValueError("unsupported")'),
  },
};
const NO_KERNEL_ANYWHERE = {
  "unwritten.py": withKernels("h = torch.ops.fused.unwritten(h)"),
  "quantized.py": { base: NET, change: before("h = torch.ops.quantized.add(h, h, 1.0, 0)") },
};
const BESIDE = { base: NET, change: before("h = h.half() if h.is_cuda else h[:, :3]") };
const AUTOCAST = {
  "kept.py": { base: NET + trainedUnder("cpu"), change: before(REFUSAL) },
  "off.py": { base: NET + trainedUnder("cuda"), change: before(REFUSAL) },
  "narrowed.py": { base: NET + trainedUnder("cpu"), change: before(`${REFUSAL}\n        h = h[:, :3]`) },
};

const review = sharedReview({
  ...NEED_A_GPU,
  ...NO_KERNEL_ANYWHERE,
  ...AUTOCAST,
  "beside.py": BESIDE,
  "backward.py": withKernels("h = Scale.apply(h)"),
});

test.each(Object.keys(NEED_A_GPU))("%s is skipped as needing a GPU", async (path) => {
  const result = await review();
  expect(result.alarmsIn(path).map(({ rule }) => rule)).toEqual(["model-skipped"]);
  expect(modelIn(result, path)).toMatchObject({ status: "skipped", reason: expect.stringMatching(/^it needs a GPU/) });
});

test("so is the training of a model whose backward pass needs one", async () => {
  expect((await review()).alarmsIn("backward.py")).toMatchObject([
    { rule: "model-skipped", message: expect.stringContaining("it needs a GPU: `fused::scale`") },
  ]);
});

test.each(Object.keys(NO_KERNEL_ANYWHERE))("a GPU would not help %s", async (path) => {
  const { status, reason = "" } = modelIn(await review(), path) ?? {};
  expect(status).toMatch(/failed|skipped/);
  expect(reason).not.toContain("needs a GPU");
});

test.each(["beside.py", "narrowed.py"])("the slip in %s is still an error", async (path) => {
  const result = await review();
  expect(modelIn(result, path)?.status).toBe("failed");
});

test("a model that refuses float32 is called again under its script's autocast", async () => {
  const result = await review();
  expect(result.alarmsIn("kept.py")).toEqual([]);
  expect(modelIn(result, "kept.py")?.status).toBe("passed");
});

test("where that autocast is a GPU's, the model is skipped", async () => {
  const result = await review();
  expect(result.alarmsIn("off.py").map(({ rule }) => rule)).toEqual(["model-skipped"]);
  expect(modelIn(result, "off.py")).toMatchObject({ status: "skipped", reason: expect.stringContaining("on a GPU") });
});
