/** Code that is no model: an optimizer, a buffer and some functions. */
export const OPTIMIZER = `import torch


class Momentum(torch.optim.Optimizer):
    def __init__(self, params, lr=0.1, decay=0.0):
        super().__init__(params, dict(lr=lr, decay=decay))

    @torch.no_grad()
    def step(self):
        for group in self.param_groups:
            for p in group["params"]:
                state = self.state[p]
                if "speed" not in state:
                    state["speed"] = p.grad.clone()
                else:
                    state["speed"].mul_(0.9).add_(p.grad)
                update = state["speed"]
                if group["decay"] != 0:
                    update = update + group["decay"] * p
                p.sub_(update, alpha=group["lr"])
`;

/** With a new option, whose branch does \`action\`. */
export const withLookAhead = (action: string): string =>
  OPTIMIZER.replace("decay=0.0)", "decay=0.0, ahead=False)")
    .replace("decay=decay)", "decay=decay, ahead=ahead)")
    .replace(
      '                if group["decay"]',
      `                if group["ahead"]:\n                    ${action}\n                if group["decay"]`,
    );

export const BUFFER = `import numpy as np
import torch


class Replay(object):
    def __init__(self, capacity):
        self.capacity = capacity
        self.rows = []

    def add(self, row):
        self.rows.append(row)

    @property
    def middle(self):
        if not self.rows:
            return None
        return torch.as_tensor(np.stack(self.rows)).mean(0)
`;

export const SCORES = `import numpy as np
import torch


class Scorer(dict):
    def spread(self, x):
        return (x - x.mean()).abs().sqrt()

    def largest(self, x, config):
        return x.max(-1).values * config.scale
`;

export const lineOf = (text: string, words: string): number =>
  text.split("\n").findIndex((line) => line.includes(words)) + 1;
