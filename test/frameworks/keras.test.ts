import { expect, test } from "vitest";
import { changed, expectedFiles, isOldestSet, leftOut, lineOf, reviewed, type Story } from "./support.ts";

const PRELUDE = "import keras\nimport numpy as np\nfrom keras import layers\n\n";

const labels: Story = {
  base: `${PRELUDE}x, y = np.zeros((40, 6)), np.arange(40) % 4
model = keras.Sequential([keras.Input((6,)), layers.Dense(4, activation="softmax")])
model.compile("sgd", loss="sparse_categorical_crossentropy")
model.fit(x, y, epochs=1_000_000)
`,
  change: ["fit(x, y,", "fit(x, keras.utils.to_categorical(y),"],
  repair: ["sparse_categorical", "categorical"],
};

const logits: Story = {
  base: labels.base,
  change: [', activation="softmax"', ""],
  repair: ['"sparse_categorical_crossentropy"', "keras.losses.SparseCategoricalCrossentropy(from_logits=True)"],
};

const decoder: Story = {
  base: `${PRELUDE}def build_decoder():
    code = keras.Input((5,))
    x = layers.Dense(4 * 4 * 8)(code)
    x = layers.Reshape((4, 4, 8))(x)
    return keras.Model(code, layers.Conv2D(1, 3, padding="same")(x))
`,
  change: ["4 * 4 * 8", "4 * 4 * 12"],
  repair: ["(4, 4, 8)", "(4, 4, 12)"],
};

const skip: Story = {
  base: `${PRELUDE}def build_block():
    image = keras.Input((8, 8, 2))
    x = layers.Conv2D(4, 3, padding="same")(image)
    return keras.Model(image, layers.Concatenate()([x, image]))
`,
  change: ["    return", "    x = layers.Conv2D(4, 5)(x)\n    return"],
  repair: ["(4, 5)", '(4, 5, padding="same")'],
};

const stacked: Story = {
  base: `${PRELUDE}def build_reader():
    return keras.Sequential([
        keras.Input((4, 2)),
        layers.SimpleRNN(6),
        layers.Dense(2),
    ])
`,
  change: ["        layers.Dense", "        layers.SimpleRNN(5),\n        layers.Dense"],
  repair: ["RNN(6)", "RNN(6, return_sequences=True)"],
};

const largerInput: Story = {
  base: `${PRELUDE}def build_classifier():
    return keras.Sequential([keras.Input((8, 8, 1)), layers.Flatten(), layers.Dense(2)])
`,
  change: ["(8, 8, 1)", "(12, 12, 1)"],
};

const otherOptimizer: Story = { base: labels.base, change: ['"sgd"', '"rmsprop"'] };

const block = (change: [string, string], repair?: [string, string]): Story => ({
  base: `${PRELUDE}def build():
    image = keras.Input((8, 8, 2))
    skip = layers.Conv2D(4, 1)(image)
    x = layers.MaxPooling2D(2)(skip)
    x = layers.UpSampling2D(2)(x)
    return keras.Model(image, layers.Add()([x, skip]))
`,
  change,
  repair,
});

const stridedTwice: Story = {
  base: `${PRELUDE}def build():
    signal = keras.Input((8, 2))
    return keras.Model(signal, layers.MaxPooling1D()(signal))
`,
  change: [
    "layers.MaxPooling1D()(signal))\n",
    `Down()(signal))


class Down(layers.Layer):
    def __init__(self):
        super().__init__()
        self.first = layers.Conv1D(4, 1, strides=2)
        self.second = layers.Conv1D(4, 1, strides=2, use_bias=False)
        self.shortcut = layers.Conv1D(4, 1, strides=2)

    def call(self, x):
        return self.second(self.first(x)) + self.shortcut(x)
`,
  ],
  repair: [", strides=2, use_bias", ", use_bias"],
};

test("branches that no longer meet are brought to the same size", async () => {
  const stories = {
    "pooled.py": block(["MaxPooling2D(2)", "MaxPooling2D(4)"], ["UpSampling2D(2)", "UpSampling2D(4)"]),
    ...(!isOldestSet && {
      "odd.py": block(["(8, 8, 2)", "(9, 9, 2)"], ["[x, skip]", "[keras.ops.image.resize(x, skip.shape[1:3]), skip]"]),
    }),
    "uncalled.py": block(
      ["    x = layers.Up", "    x = layers.Dropout(0.1)\n    x = layers.Up"],
      ["(0.1)", "(0.1)(x)"],
    ),
    "twice.py": stridedTwice,
    "wider.py": block(["Conv2D(4", "Conv2D(6"]),
  };
  const { report, fixed, alarmsIn } = await reviewed(stories);

  expect(fixed).toEqual(expectedFiles(stories));
  // The runner's own first trace is called `build` too.
  expect(report.models).toContainEqual(expect.objectContaining({ name: "build", path: "wider.py", status: "passed" }));
  expect(alarmsIn("twice.py")).toMatchObject([{ cause: { line: lineOf(changed(stridedTwice), "self.second =") } }]);
});

test("Keras models get the cause and a verified patch, and a sound change gets neither", async () => {
  const stories = {
    "train_labels.py": labels,
    "train_logits.py": logits,
    "decoder.py": decoder,
    "skip.py": skip,
    "stacked.py": stacked,
    "classifier.py": largerInput,
    "train_optimizer.py": otherOptimizer,
  };
  const { report, stderr, fixed, alarmsIn } = await reviewed(stories);

  expect(fixed).toEqual(expectedFiles(stories));
  expect(alarmsIn("train_labels.py")).toMatchObject([{ rule: "shape-mismatch", severity: "error" }]);
  expect(alarmsIn("train_logits.py")).toMatchObject([{ rule: "wrong-loss-input", severity: "warning" }]);
  expect(alarmsIn("decoder.py")).toMatchObject([
    { cause: { line: lineOf(decoder.base, "Dense") }, symptom: { line: lineOf(decoder.base, "Reshape") } },
  ]);
  expect(alarmsIn("skip.py")).toMatchObject([{ cause: { line: lineOf(changed(skip), "(4, 5)") } }]);
  expect([...alarmsIn("classifier.py"), ...alarmsIn("train_optimizer.py")]).toEqual([]);
  expect(report.models.map(({ path, name, status }) => `${path} ${name} ${status}`).sort()).toEqual([
    "classifier.py build_classifier passed",
    "decoder.py build_decoder failed",
    "skip.py build_block failed",
    "stacked.py build_reader failed",
    "train_labels.py model failed",
    "train_logits.py model passed",
    "train_optimizer.py model passed",
  ]);
  expect(leftOut(report)).toEqual([]);
  expect(stderr).not.toMatch(/tensorflow|oneDNN|cuda/i);
});
