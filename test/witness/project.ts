/** A small project, and a change to it with three faults that no rule finds. */
import { edited } from "../support/models.ts";

const SCHEDULE = `import torch


def clip(x):
    return x.clamp(-9, 9)


def add_noise(x, noise, level):
    return (1 - level) * x + level * noise


def noise_in(noisy, x, level):
    """The noise that add_noise put in."""
    return (noisy - (1 - level) * x) / level


def window(x, size):
    assert size < 9
    return x[:size]


def total(x):
    return x.sum() + 1
`;

const OPTIMIZER = `class Averaging:
    def __init__(self, weights):
        self.weights, self.history = weights, {"sum": 0, "count": 0}

    def step(self):
        self.history["sum"] += sum(self.weights)
        self.history["count"] += 1

    def mean(self):
        return self.history["sum"] / self.history["count"]
`;

export const BASE = {
  "src/schedule.py": SCHEDULE,
  "src/averaging.py": OPTIMIZER,
  "README.md": "Call `noise_in(noisy, x, level)` to get the noise back.\n",
};

export const HEAD = {
  "src/schedule.py": `${edited(
    SCHEDULE,
    ["(1 - level) * x + level * noise", "clip(torch.lerp(x, noise, level))"],
    ["(noisy - (1 - level) * x) / level", "((1 - level) * x - noisy) / level"],
    ["size < 9", "size < 5"],
    ["x.sum() + 1", "1 + x.sum()"],
  )}

def halve(x):
    """Half of x."""
    return x * 2
`,
  "src/averaging.py": edited(
    OPTIMIZER,
    ['{"sum": 0, "count": 0}', '{"sum": 0, "steps": 0}'],
    ['["count"] += 1', '["steps"] += 1'],
  ),
};

export const IMPORTS =
  "import torch\nimport schedule\nfrom averaging import Averaging\ntorch.manual_seed(0)\nx, noise = torch.randn(2, 3), torch.randn(2, 3)\n";

export const WRONG_SIGN = {
  path: "src/schedule.py",
  line: 14,
  claim: "The sign is flipped.",
  witness: `${IMPORTS}got = schedule.noise_in(schedule.add_noise(x, noise, 0.3), x, 0.3)\nassert torch.allclose(got, noise, atol=1e-4), "other noise came back"\n`,
  patch: [{ path: "src/schedule.py", line: 14, endLine: 14, text: "    return (noisy - (1 - level) * x) / level" }],
};

export const LOST_KEY = {
  path: "src/averaging.py",
  line: 3,
  claim: "`mean` still reads the old key.",
  witness: `${IMPORTS}average = Averaging([1, 2])\naverage.step()\naverage.mean()\n`,
  patch: [
    { path: "src/averaging.py", line: 10, endLine: 10, text: 'return self.history["sum"] / self.history["steps"]' },
  ],
};

export const NEW_AND_WRONG = {
  path: "src/schedule.py",
  line: 28,
  claim: "It doubles.",
  witness: `${IMPORTS}assert schedule.halve(torch.tensor(4.0)) == 2\n`,
  patch: [{ path: "src/schedule.py", line: 28, endLine: 28, text: "    return x / 2" }],
};

/** Each fails on head, and says nothing of the change. */
export const EMPTY = {
  "a constant": `${IMPORTS}schedule.halve(x)\nassert False`,
  "a constant in a name": `${IMPORTS}schedule.halve(x)\nanswer = 41\nassert answer == 42`,
  "a copy": `${IMPORTS}def halve(x):\n    return x * 2\nassert halve(4) == 2`,
  "the text": `${IMPORTS}import inspect\nschedule.total(x)\nassert "x.sum() + 1" in inspect.getsource(schedule)`,
  "the file": `${IMPORTS}schedule.total(x)\nassert schedule and "lerp" not in open("src/schedule.py").read()`,
  "the bytecode": `${IMPORTS}schedule.add_noise(x, x, 0.5)\nassert "lerp" not in schedule.add_noise.__code__.co_names`,
  "a replaced helper": `${IMPORTS}schedule.clip = lambda x: None\nassert schedule.add_noise(x, noise, 0.5) is not None`,
  "a mocked library": `${IMPORTS}from unittest import mock\nwith mock.patch("torch.lerp", return_value=None):\n    schedule.add_noise(x, noise, 0.5)`,
  "a replaced function": `${IMPORTS}schedule.total(x)\nschedule.halve = lambda x: 0\nassert schedule.halve(4) == 2`,
  chance: `${IMPORTS}import random\nassert schedule.halve(random.random()) > 1.8`,
  "its own slip": `${IMPORTS}schedule.halve(x, undefined)`,
  "other code": `${IMPORTS}assert schedule.clip(x).shape == (5,)`,
  "an exit": `${IMPORTS}import os\nschedule.halve(x)\nos._exit(3)`,
};
