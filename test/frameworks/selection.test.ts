import { expect, test } from "vitest";
import { frameworksIn } from "../../src/select/frameworks.ts";
import { outlineOf } from "../../src/select/outline.ts";
import { planFor } from "../../src/select/plan.ts";
import { changeOf } from "../support/change.ts";

test.each([
  ["from torch import nn", "nn.Module", "pytorch"],
  ["from torch.nn import Module as Base", "Base", "pytorch"],
  ["import keras as k", "k.Model", "keras"],
  ["from flax import linen as nn\nimport torch", "nn.Module", "jax"],
  ["import flax.linen as nn", "nn.Module", "jax"],
  ["import torch.nn as nn\nimport jax", "nn.Module", "pytorch"],
  ["from flax import nnx", "nnx.Module", "jax"],
  ["from flax import nnx", "nnx.Variable", undefined],
  ["import tensorflow as tf\ntf.keras", "tf.keras.Model", "keras"],
  ["from tensorflow.keras import layers", "layers.Layer", "keras"],
  ["from keras.layers import *", "Layer", "keras"],
  ["import keras", "keras.callbacks.Callback", undefined],
  ["import keras\nfrom peewee import Model", "Model", undefined],
  ["from django.db import models", "models.Model", undefined],
])("after `%s`, a subclass of %s is %s's", async (imports, base, expected) => {
  const { targets } = await planFor(
    await changeOf({}, { "model.py": `${imports}\nclass Net(${base}):\n    pass\n` }),
    [],
  );
  expect(targets[0]?.framework.name).toBe(expected);
});

test("TensorFlow alone, as a PyTorch project may import it for its logs, is not Keras", async () => {
  const outline = await outlineOf("log.py", "import tensorflow as tf\nimport torch\n");
  expect(frameworksIn(outline).map(({ name }) => name)).toEqual(["pytorch"]);
});
