/** Environments that are out of range, or in which a library does not load. */
import { expect, test } from "vitest";
import { check, dgrHook } from "../support/command.ts";
import { edited, net } from "../support/models.ts";
import { testPython } from "../support/python.ts";
import { type Files, TestRepository, temporaryFolder } from "../support/repository.ts";

/** Variables that put these files before the environment's own. */
function overlaid(files: Files): NodeJS.ProcessEnv {
  return { PYTHONPATH: new TestRepository(temporaryFolder()).write(files).root, DGR_DAEMON: "0" };
}

/** As where two libraries need different releases of a system library, and the first to load chooses. */
function loadingOnlyAfter(module: string, first: string): NodeJS.ProcessEnv {
  return overlaid({
    "sitecustomize.py": `import sys
from importlib.machinery import SourceFileLoader

def exec_module(loader, module, real=SourceFileLoader.exec_module):
    if module.__name__ == "${module}" and "${first}" not in sys.modules:
        raise ImportError("version CXXABI_1.3.15 not found")
    real(loader, module)

SourceFileLoader.exec_module = exec_module
`,
  });
}

const SCRIPT = `import numpy as np
import keras

model = keras.Sequential([keras.Input((8,)), keras.layers.Dense(4)])
model.compile("adam", loss="mse")
model.fit(np.zeros((40, 8)), np.zeros((40, 4)))
`;
const BUDGET = ["--time-budget", "600"];

function widened(script: string, others: Files = {}): string {
  const changed = { "train.py": edited(script, ["Dense(4)", "Dense(5)"]) };
  return TestRepository.create({ ...others, "train.py": script }, changed).root;
}

test.each([
  ["keras", SCRIPT, {}],
  ["scipy", `from data import signals\n${SCRIPT}`, { "data/signals.py": "import scipy\nimport tensorflow\n" }],
])("TensorFlow is imported after %s where the script does that", async (first, script, others) => {
  const { report } = await check(widened(script, others), BUDGET, loadingOnlyAfter("tensorflow", first));
  expect(report.models.map(({ status }) => status)).toEqual(["failed"]);
});

test.each([
  ["keras", /`import keras` fails here \(ImportError: version CXXABI/],
  ["dgr_runner.adapters.keras.adapter", /runner failed: ImportError: version CXXABI/],
])("where %s cannot be loaded, the report names the script and the cause", async (module, reason) => {
  const { report } = await check(widened(SCRIPT), BUDGET, loadingOnlyAfter(module, "nothing"));
  expect(report.models).toEqual([]);
  expect(report.skipped).toContainEqual({ check: "the run of train.py", reason: expect.stringMatching(reason) });
});

test("one line of the report names a version outside the range, and doctor names the unused ones too", async () => {
  const base = net("self.a = nn.Linear(8, 4)", "return self.a(x)");
  const { root } = TestRepository.create({ "net.py": base }, { "net.py": edited(base, ["(x)", "(x).relu()"]) });
  const variables = overlaid({ "torch-1.13.1.dist-info/METADATA": "", "keras-9.0.dist-info/METADATA": "" });
  const { report, status } = await check(root, BUDGET, variables);
  const torch = /torch 1\.13\.1 is older than dgr-hook supports \(2\.0 to [\d.]+\)/.source;
  expect(report.skipped.map(({ reason }) => reason)).toEqual([expect.stringMatching(`^${torch}, so`)]);
  expect([status, report.models[0]?.status]).toEqual([0, "passed"]);
  const { stdout } = await dgrHook(root, ["doctor", "--python", testPython], variables);
  expect(stdout).toMatch(new RegExp(`^versions +${torch}; Keras 9.0 is newer`, "m"));
});
