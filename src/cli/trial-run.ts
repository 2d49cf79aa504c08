/** Sends one small model down the path that a review takes: the runner, its fork, the confinement and the device. */
import { changeBetween } from "../change/change-between.ts";
import { memoryTree } from "../change/file-tree.ts";
import { DEFAULT_SETTINGS } from "../config/settings.ts";
import type { Interpreter } from "../environment/interpreter.ts";
import { type Report, THE_GPU } from "../finding/report.ts";
import type { ReviewOptions } from "../review/options.ts";
import { review } from "../review/review.ts";
import { UserError } from "../support/errors.ts";

/** By the package that it needs. The first that is installed is tried. */
const MODELS = {
  torch: `from torch import nn

class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(3, 4, 3)
        self.head = nn.Linear(4, 2)

    def forward(self, x):
        return self.head(self.conv(x).mean((2, 3)))
`,
  keras: `import keras

def build():
    return keras.Sequential([keras.Input((4,)), keras.layers.Dense(2)])
`,
  flax: `from flax import linen

class Net(linen.Module):
    @linen.compact
    def __call__(self, x):
        return linen.Dense(2)(x)
`,
};

export interface Trial {
  works: boolean;
  text: string;
  confinement?: Report["confinement"];
}

/** Nothing if the interpreter has none of those packages. */
export async function trialRun(
  interpreter: Interpreter,
  { device, confine }: Pick<ReviewOptions, "device" | "confine">,
): Promise<Trial | undefined> {
  const [framework, source] = Object.entries(MODELS).find(([name]) => interpreter.packages.has(name)) ?? [];
  if (!source) return undefined;
  const change = await changeBetween(memoryTree(), memoryTree({ "net.py": source }));
  try {
    const report = await review(change, { settings: DEFAULT_SETTINGS, interpreter, trace: true, device, confine });
    const [model] = report.models;
    const gpu = report.skipped.find(({ check }) => check === THE_GPU);
    if (model?.status === "passed")
      return {
        works: !gpu,
        confinement: report.confinement,
        text: gpu?.reason ?? `a small ${framework} model ran forward and backward on ${model.device}`,
      };
    const why = model?.reason ?? report.findings[0]?.message ?? report.skipped[0]?.reason ?? "no model was found";
    return { works: false, text: `failed: ${why.split("\n")[0]}` };
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
    return { works: false, text: `failed: ${error.message}` };
  }
}
