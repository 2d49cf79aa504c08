import { expect, test } from "vitest";
import { expectedFiles, isOldestSet, lineOf, reviewed, type Story } from "./support.ts";

const linen: Story = {
  base: `import flax.linen as nn


class Gate(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.Dense(8)(x)
        return x * self.param("gain", nn.initializers.ones, (8,))
`,
  change: ["Dense(8)", "Dense(12)"],
  repair: ["(8,)", "(12,)"],
};

const nnx: Story = {
  base: `from flax import nnx


class Tower(nnx.Module):
    def __init__(self, rngs: nnx.Rngs):
        self.first = nnx.Linear(5, 8, rngs=rngs)
        self.second = nnx.Linear(8, 2, rngs=rngs)

    def __call__(self, x):
        return self.second(nnx.relu(self.first(x)))
`,
  change: ["Linear(5, 8", "Linear(5, 12"],
  repair: ["Linear(8, 2", "Linear(12, 2"],
};

const plain: Story = {
  base: `import jax
import jax.numpy as jnp

PARAMS = {"input": jnp.ones((2, 8))}
PARAMS["output"] = jnp.ones((8, 4))


def predict(params, steps):
    _, states = jax.lax.scan(lambda carry, x: (carry, x @ params["input"]), 0, steps)
    return states @ params["output"]


@jax.jit
def update(params, batch):
    return jax.grad(lambda p: jax.vmap(predict, (None, 0))(p, batch).sum())(params)


if __name__ == "__main__":
    for _ in range(1_000_000):
        gradients = update(PARAMS, jnp.ones((6, 7, 2)))
    assert gradients["input"].max() > 100
`,
  change: ["(2, 8)", "(2, 12)"],
  repair: ["(8, 4)", "(12, 4)"],
};

const readsValues: Story = {
  base: `import flax.linen as nn


class Clipped(nn.Module):
    def __call__(self, x):
        return x / 2 if x.max() > 1 else x
`,
  change: ["x / 2", "x / 4"],
};

/** A script whose one compiled step has the line `y = x * scale`. */
const step = (change: [string, string], repair: [string, string]): Story => ({
  base: `from functools import partial

import jax
import jax.numpy as jnp
import numpy as np


def predict(params, x, scale):
    y = x * scale
    return y @ params["w"]


@jax.jit
def run(params, x, halve):
    return jax.vmap(predict, in_axes=(None, 0, 0))(params, x, jnp.ones(len(x)))


if __name__ == "__main__":
    run({"w": jnp.ones((2, 4))}, jnp.ones((6, 2)), True)
`,
  change,
  repair,
});

test("what JAX cannot trace is rewritten so that it can", async () => {
  const stories = {
    "train_axes.py": step(["jnp.ones(len(x))", "jnp.ones(2)"], ["(None, 0, 0)", "(None, 0, None)"]),
    "train_numpy.py": step(["x * scale", "np.tanh(x * scale)"], [" np.tanh", " jnp.tanh"]),
    "train_update.py": step(["* scale\n", "* scale\n    y[0] = 1\n"], ["y[0] = 1", "y = y.at[0].set(1)"]),
    "train_branch.py": step(
      ["halve):\n", "halve):\n    x = x / 2 if halve else x\n"],
      ["@jax.jit", '@partial(jax.jit, static_argnames="halve")'],
    ),
  };
  expect((await reviewed(stories)).fixed).toEqual(expectedFiles(stories));
});

test("linen, NNX and plain functions get the cause and a verified patch, through jit, vmap and scan", async () => {
  const stories = {
    "gate.py": linen,
    ...(!isOldestSet && { "tower.py": nnx }),
    "train.py": plain,
    "clipped.py": readsValues,
  };
  const { report, fixed, alarmsIn } = await reviewed(stories);

  expect(fixed).toEqual(expectedFiles(stories));
  expect(alarmsIn("gate.py")).toMatchObject([{ cause: { line: lineOf(linen.base, "Dense") } }]);
  if (!isOldestSet)
    expect(alarmsIn("tower.py")).toMatchObject([{ message: "`Tower.second` expects 8 features and now gets 12" }]);
  expect(alarmsIn("train.py")).toMatchObject([
    { cause: { line: lineOf(plain.base, "(2, 8)") }, symptom: { line: lineOf(plain.base, "states @") } },
  ]);
  expect(alarmsIn("clipped.py")).toEqual([]);
  expect(report.models).toContainEqual(expect.objectContaining({ name: "Clipped", status: "passed" }));
});

/** A script whose compiled step takes the gradient of a loss over a scan. */
const training = (change: [string, string], repair: [string, string]): Story => ({
  base: `import jax
import jax.numpy as jnp

CLASSES = ["a", "b", "c"]


def predict(params, steps):
    total, _ = jax.lax.scan(lambda total, x: (total + x, None), jnp.zeros(2), steps)
    return total @ params["w"]


def loss(params, steps, target):
    return jnp.square(predict(params, steps) - target).sum()


if __name__ == "__main__":
    params = {"w": jnp.ones((2, 3))}
    jax.jit(jax.grad(loss))(params, jnp.ones((7, 2)), jnp.ones(len(CLASSES)))
`,
  change,
  repair,
});

test("a carry, a loss and labels that break the first compiled step are found and mended", async () => {
  const stories = {
    "train_carry.py": training(["total + x,", "total + 2 * x[None],"], ["x[None]", "x"]),
    "train_scalar.py": training(
      ["target).sum()", "target) / 2"],
      ["jnp.square(predict(params, steps) - target) / 2", "(jnp.square(predict(params, steps) - target) / 2).mean()"],
    ),
    "train_labels.py": training(['"c"]', '"c", "d", "e"]'], ["(2, 3)", "(2, len(CLASSES))"]),
  };
  const { fixed, alarmsIn } = await reviewed(stories);

  expect(fixed).toEqual(expectedFiles(stories));
  expect(alarmsIn("train_labels.py")).toMatchObject([{ severity: "error", cause: { line: 4 } }]);
});
