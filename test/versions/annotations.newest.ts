/** From Python 3.14, an annotation may name what exists only for a type checker. */
import { expect, test } from "vitest";
import { leftOut } from "../frameworks/support.ts";
import { net } from "../support/models.ts";
import { modelIn, sharedReview } from "./support.ts";

const HINTS = "from typing import TYPE_CHECKING\n\nif TYPE_CHECKING:\n    from hints import Array, Width\n";
const TORCH =
  HINTS +
  net("self.a = nn.Linear(8, width)\nself.b = nn.Linear(16, 4)", "return self.b(self.a(x).softmax(-1))", {
    parameters: "width: Width = 16",
    inputs: "x: Array, mask: Array | None = None",
  });
const LATER = `${net("self.a = nn.Linear(config.width, 4)", "return self.a(x)", { parameters: "config: Config" })}

@__import__("dataclasses").dataclass
class Config:
    width: int = 8
`;
// Keras itself reads the annotations of a layer's methods, and fails on these.
const KERAS = `${HINTS}import keras


def build(width: Width = 16) -> Array:
    return keras.Sequential([keras.Input((8,)), keras.layers.Dense(width, activation="relu")])
`;
const FLAX = `${HINTS}from flax import nnx


class Net(nnx.Module):
    def __init__(self, rngs: nnx.Rngs, width: Width = 16):
        self.a = nnx.Linear(8, width, rngs=rngs)

    def __call__(self, x: Array) -> Array:
        return nnx.relu(self.a(x))
`;

const review = sharedReview({
  "torch_fine.py": { base: TORCH, change: ["softmax(-1)", "relu()"] },
  "torch_later.py": { base: LATER, change: ["self.a(x)", "self.a(x).relu()"] },
  "keras_fine.py": { base: KERAS, change: ["relu", "gelu"] },
  "flax_fine.py": { base: FLAX, change: ["relu", "gelu"] },
  "torch_wide.py": { base: TORCH, change: ["Linear(16, 4)", "Linear(32, 4)"] },
  "torch_mixed.py": { base: TORCH, change: ["softmax(-1)", "softmax(0)"] },
});

test.each(["torch_fine.py", "torch_later.py", "keras_fine.py", "flax_fine.py"])("%s passes", async (path) => {
  const result = await review();
  expect(result.alarmsIn(path)).toEqual([]);
  expect(modelIn(result, path)?.status).toBe("passed");
});

test("slips in such a model are found, and no law gives up", async () => {
  const { alarmsIn, report } = await review();
  expect(alarmsIn("torch_wide.py").map(({ rule }) => rule)).toEqual(["shape-mismatch"]);
  expect(alarmsIn("torch_mixed.py").map(({ rule }) => rule)).toEqual(["batch-mixing"]);
  expect(leftOut(report)).toEqual([]);
});
