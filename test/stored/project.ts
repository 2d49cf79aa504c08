/** The change that the stored files are about. They name its lines, so it must stay as it is. */

const NET = `import torch
from torch import nn


class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Linear(7, 6)
        self.head = nn.Linear(6, 2)

    def forward(self, x):
        return self.head(self.body(x))


if __name__ == "__main__":
    Net()(torch.randn(4, 7))
`;

const SPECTRUM = "import torch\n\n\ndef spectrum(matrix):\n    return torch.linalg.eigh(matrix)\n";

export const BASE = { "net.py": NET, "spectrum.py": SPECTRUM };

/** One bug that a trace finds, and one that the static checks find. */
export const HEAD = {
  "net.py": NET.replace("Linear(7, 6)", "Linear(7, 9)"),
  "spectrum.py": SPECTRUM.replace("linalg.eigh", "symeig"),
};
