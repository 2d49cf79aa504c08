/** What every supported release of each framework must give. */
import { expect, test } from "vitest";
import { leftOut } from "../frameworks/support.ts";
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

const BERT = `from torch import nn
from transformers import BertModel, BertPreTrainedModel


class Tagger(BertPreTrainedModel):
    def __init__(self, config):
        super().__init__(config)
        self.bert = BertModel(config, add_pooling_layer=False)
        self.head = nn.Linear(config.hidden_size, 4)
        self.post_init()

    def forward(self, input_ids, attention_mask=None):
        return self.head(self.bert(input_ids, attention_mask=attention_mask)[0])
`;
const LIGHTNING = `import pytorch_lightning as pl
import torch


class Fitted(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.a = torch.nn.Linear(8, 4)

    def forward(self, x):
        return self.a(x)

    def training_step(self, batch, index):
        return torch.nn.functional.mse_loss(self(batch[0]), batch[1])

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)


if __name__ == "__main__":
    rows = torch.utils.data.TensorDataset(torch.randn(40, 8), torch.randn(40, 4))
    pl.Trainer(max_epochs=100).fit(Fitted(), torch.utils.data.DataLoader(rows, batch_size=10))
`;

const review = sharedReview({
  "flax_gelu.py": { base: FLAX, change: ["nn.relu", "nn.gelu"] },
  "flax_uniform.py": { base: FLAX, change: ["Dense(4)", "Dense(4, kernel_init=nn.initializers.xavier_uniform())"] },
  "keras_gelu.py": { base: KERAS, change: ["relu", "gelu"] },
  "keras_wide.py": { base: KERAS, change: ["Dense(4)", "Dense(5)"] },
  "bert_wide.py": { base: BERT, change: ["config.hidden_size", "2 * config.hidden_size"] },
  "lightning_wide.py": { base: LIGHTNING, change: ["Linear(8, 4)", "Linear(8, 5)"] },
  "torch_mixed.py": { base: TORCH, change: ["softmax(-1)", "softmax(0)"] },
});

test.each(["flax_gelu.py", "flax_uniform.py", "keras_gelu.py"])("%s passes", async (path) => {
  const result = await review();
  expect(result.alarmsIn(path)).toEqual([]);
  expect(modelIn(result, path)?.status).toBe("passed");
});

test.each([
  ["keras_wide.py", 4],
  ["bert_wide.py", 9],
  ["lightning_wide.py", 8],
])("the width in %s is an error", async (path, line) => {
  const result = await review();
  expect(result.alarmsIn(path)).toMatchObject([{ severity: "error", cause: { line } }]);
});

test("the laws run, and nothing is left out", async () => {
  const result = await review();
  expect(result.alarmsIn("torch_mixed.py").map(({ rule }) => rule)).toEqual(["batch-mixing"]);
  expect(leftOut(result.report)).toEqual([]);
});
