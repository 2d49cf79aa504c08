import { expect, onTestFinished, test } from "vitest";
import { unusedGpu } from "../../src/review/models/results.ts";
import { runnerEnvironment } from "../../src/trace/runner-process.ts";
import { run } from "../../src/trace/schema/replies.ts";
import { edited, net, patchIn, reviewOf } from "../support/models.ts";

const LINEAR = net("self.a = nn.Linear(8, 16)\nself.b = nn.Linear(16, 4)", "return self.b(self.a(x))");
const before = (statement: string): string => edited(LINEAR, ["return", `${statement}\n        return`]);

const IMAGES = `${net(
  "self.main = nn.Sequential(\nnn.Conv2d(3, 4, 4, 2, 1),\nnn.ReLU(),\nnn.Conv2d(4, 1, 4),\n)",
  "return self.main(x)",
)}

if __name__ == "__main__":
    import argparse
    parser = argparse.ArgumentParser()
    parser.add_argument("--imageSize", type=int, default=8)
    side = parser.parse_args().imageSize
    Net()(torch.randn(2, 3, side, side))
`;

test("the report says what happened, and blames the change only for its own faults", async () => {
  const frozen = edited(LINEAR, ["return self.b(self.a(x))", "return self.b(self.a(x)).detach()"]);
  // It fails in whichever job comes first, as one that is crowded out does.
  const crowded = `import os; mark = os.environ["TRITON_HOME"] + "/crowded"
        if not os.path.exists(mark): open(mark, "w"); raise RuntimeError("CUBLAS_STATUS_ALLOC_FAILED")`;
  const base = {
    "crowded.py": LINEAR,
    "exits.py": LINEAR,
    "driver.py": LINEAR,
    "frozen.py": frozen,
    "images.py": IMAGES,
  };
  const report = await reviewOf(base, {
    "exits.py": before('raise SystemExit("\\x1b[31m\\n::error::x")'),
    "crowded.py": before(crowded),
    "driver.py": before('raise RuntimeError("cuDNN error: CUDNN_STATUS_NOT_INITIALIZED")'),
    "frozen.py": edited(frozen, ["(8, 16)", "(8, 32)"]),
    "images.py": edited(IMAGES, ["nn.ReLU(),", "nn.ReLU(),\n        nn.Conv2d(4, 4, 4, 2, 1),"]),
  });
  const findingIn = (path: string) => report.findings.find(({ cause }) => cause.path === path);
  const reasonIn = (path: string) => report.models.find((model) => model.path === path)?.reason?.split("\n")[0];

  expect(reasonIn("exits.py")).toBe("it exits (\\x1b[31m ::error::x)");
  expect([findingIn("driver.py"), reasonIn("driver.py")]).toEqual([
    undefined,
    expect.stringContaining("machine failed"),
  ]);
  expect(report.models).toContainEqual(expect.objectContaining({ path: "crowded.py", status: "passed" }));
  expect(patchIn(report, "frozen.py")).toEqual(["self.b = nn.Linear(32, 4)"]);
  expect(findingIn("frozen.py")?.fix?.verifiedBy).toMatch(/^forward pass with it, but no backward pass/);
  expect(findingIn("images.py")).toMatchObject({
    message: "`Net.main.3` now gets a map of 2 × 2, which is too small for its kernel of 4 × 4",
    details: expect.arrayContaining([
      expect.stringMatching(/^the input is 8 × 8, as `--imageSize` says at images.py:/),
    ]),
    shapes: [
      { name: "input" },
      { name: "main.2", before: undefined, remark: "<- first difference" },
      { name: "main.3", before: "[2, 1, 1, 1]", after: "fails" },
    ],
  });
});

test("the report says why a GPU was passed over", () => {
  const sent = {
    build: { framework: "pytorch", path: "net.py" },
    traces: [{ key: "build" }],
    gpuFault: "driver too old",
  };
  expect(unusedGpu([run.parse(sent)])).toEqual([{ check: "the GPU", reason: expect.stringMatching(/CPU.*too old$/) }]);
});

function onPlatform(value: string): void {
  const real = process.platform;
  Object.defineProperty(process, "platform", { value });
  onTestFinished(() => void Object.defineProperty(process, "platform", { value: real }));
}

test("on macOS, the runner starts with Objective-C's check of forks turned off", () => {
  onPlatform("darwin");
  expect(runnerEnvironment({ scratch: "/scratch" }).OBJC_DISABLE_INITIALIZE_FORK_SAFETY).toBe("YES");
});
