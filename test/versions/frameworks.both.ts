/** What every supported release of each framework must give. */
import { expect, test } from "vitest";
import { net } from "../support/models.ts";
import { modelIn, sharedReview } from "./support.ts";

const FLAX = `import flax.linen as nn


class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.relu(nn.Dense(16)(x))
        return nn.Dense(4)(x)
`;
const KERAS = `import numpy as np
from tensorflow import keras

model = keras.Sequential([keras.Input((8,)), keras.layers.Dense(16, activation="relu"), keras.layers.Dense(4)])
model.compile("adam", loss="mse")
model.fit(np.zeros((40, 8)), np.zeros((40, 4)), epochs=100)
`;
const TORCH = net("self.a = nn.Linear(8, 16)\nself.b = nn.Linear(16, 4)", "return self.b(self.a(x).softmax(-1))");

const review = sharedReview({
  "flax_gelu.py": { base: FLAX, change: ["nn.relu", "nn.gelu"] },
  "flax_uniform.py": { base: FLAX, change: ["Dense(4)", "Dense(4, kernel_init=nn.initializers.xavier_uniform())"] },
  "keras_gelu.py": { base: KERAS, change: ["relu", "gelu"] },
  "keras_wide.py": { base: KERAS, change: ["Dense(4)", "Dense(5)"] },
  "torch_mixed.py": { base: TORCH, change: ["softmax(-1)", "softmax(0)"] },
});

test.each(["flax_gelu.py", "flax_uniform.py", "keras_gelu.py"])("%s passes", async (path) => {
  const result = await review();
  expect(result.alarmsIn(path)).toEqual([]);
  expect(modelIn(result, path)?.status).toBe("passed");
});

test("a Keras model that no longer fits its labels is an error", async () => {
  const result = await review();
  expect(result.alarmsIn("keras_wide.py")).toMatchObject([{ severity: "error", cause: { line: 4 } }]);
});

test("the laws run, and nothing is left out", async () => {
  const result = await review();
  expect(result.alarmsIn("torch_mixed.py").map(({ rule }) => rule)).toEqual(["batch-mixing"]);
  expect(result.report.skipped).toEqual([]);
});
