import { expect, test } from "vitest";
import type { Tree } from "../../src/change/tree.ts";
import type { Value } from "../../src/trace/protocol.ts";
import { modelScript } from "../../src/trace/reproduction/script.ts";
import { RUNNER } from "../../src/trace/runner-process.ts";
import { fill } from "../../src/trace/schema/requests.ts";
import { run } from "../support/command.ts";
import { testPython } from "../support/python.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";

const RECIPES: Record<string, Value> = {
  floats: { shape: [3, 4] },
  doubles: { shape: [3, 4], dtype: "float64" },
  tokens: { shape: [3, 4], dtype: "int64", high: 50 },
  ...Object.fromEntries(fill.options.map((each) => [each, { shape: [4, 4], dtype: "int64", high: 6, fill: each }])),
};

/** A model that compares what the script gives it with what a run makes of the same recipes. */
const comparing = (framework: string): string => `import json, sys, types
sys.path.append(${JSON.stringify(RUNNER)})
from dgr_runner.recipes.values import realise_all

class Net:
    def train(self, mode): pass

    def __call__(self, floats, training=None, **others):
        if "${framework}" == "pytorch":
            import torch
            from dgr_runner.adapters.pytorch.making import make_tensor as make
            torch.manual_seed(0)
        else:
            from dgr_runner.adapters.arrays.making import make_array as make
        made = realise_all(json.loads('${JSON.stringify(RECIPES)}'), types.SimpleNamespace(make_tensor=make))
        for name, given in {"floats": floats, **others}.items():
            print(name, given.dtype == made[name].dtype and given.tolist() == made[name].tolist())
`;

test.each(["pytorch", "keras"])("a script for %s builds the inputs that a run does", async (framework) => {
  const script = modelScript("a test", { paths: ["net.py"], has: () => false } as unknown as Tree, {
    ...{ framework, path: "net.py", name: "Net", args: {}, inputs: RECIPES, training: true },
    ...{ definitionsOnly: false, abstract: false, backward: false, checksBatch: false },
  });
  const { root } = new TestRepository(temporaryFolder()).write({ "net.py": comparing(framework), "repro.py": script });
  const { stdout, stderr } = await run(root, [testPython, "-I", "-B", "repro.py"]);
  expect(stdout.split("\n"), stderr).toEqual([...Object.keys(RECIPES).map((name) => `${name} True`), "It works."]);
});
