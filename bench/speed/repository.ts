import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** ResNet-18, with 11.7 million parameters at `width` 512. The edits change the last layer before the classifier. */
export function resnet({ dropout = 0.1, width = 512 } = {}): string {
  return `import torch
from torch import nn


class Block(nn.Module):
    def __init__(self, inputs, outputs, stride=1):
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
        self.norm1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False)
        self.norm2 = nn.BatchNorm2d(outputs)
        self.skip = nn.Identity()
        if stride != 1 or inputs != outputs:
            self.skip = nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))

    def forward(self, x):
        y = torch.relu(self.norm1(self.conv1(x)))
        return torch.relu(self.norm2(self.conv2(y)) + self.skip(x))


class ResNet(nn.Module):
    def __init__(self, classes=1000):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64), nn.ReLU())
        self.shrink = nn.MaxPool2d(3, 2, 1)
        self.stage1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.stage2 = nn.Sequential(Block(64, 128, 2), Block(128, 128))
        self.stage3 = nn.Sequential(Block(128, 256, 2), Block(256, 256))
        self.stage4 = nn.Sequential(Block(256, 512, 2), Block(512, ${width}))
        self.pool = nn.AdaptiveAvgPool2d(1)
        self.dropout = nn.Dropout(${dropout})
        self.head = nn.Linear(512, classes)

    def forward(self, x):
        x = self.shrink(self.stem(x))
        x = self.stage4(self.stage3(self.stage2(self.stage1(x))))
        return self.head(self.dropout(self.pool(x).flatten(1)))
`;
}

/** With this, the check rehearses training on images of full size. */
export const TRAINING_SCRIPT = `import torch
from torch import nn

from models.resnet import ResNet


def main():
    model = ResNet()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
    data = torch.utils.data.TensorDataset(torch.randn(32, 3, 224, 224), torch.randint(1000, (32,)))
    for epoch in range(10):
        for images, labels in torch.utils.data.DataLoader(data, batch_size=16):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images), labels).backward()
            optimizer.step()


if __name__ == "__main__":
    main()
`;

/** About 4 kB of Python that has nothing to do with the model. */
function unrelated(index: number): string {
  const helper = (name: number): string =>
    `def scale_${index}_${name}(values, factor=${name}):\n    """Scales each value."""\n    return [value * factor for value in values]\n`;
  return Array.from({ length: 35 }, (_, name) => helper(name)).join("\n\n");
}

export class Repository {
  constructor(
    readonly root: string,
    files: number,
  ) {
    mkdirSync(root);
    this.git("init", "--quiet");
    for (let index = 1; index < files; index++) this.write(`tools/part${index % 20}/tool${index}.py`, unrelated(index));
    this.stage("models/resnet.py", resnet());
    this.commit();
  }

  stage(path: string, text: string): void {
    this.write(path, text);
    this.git("add", "--all");
  }

  /** Every measured edit gets a base of its own, so that no cached run answers for it. */
  commit(): void {
    const author = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"];
    this.git(...author, "commit", "--quiet", "--allow-empty", "--no-verify", "--no-gpg-sign", "--message=A change");
  }

  private write(path: string, text: string): void {
    mkdirSync(dirname(join(this.root, path)), { recursive: true });
    writeFileSync(join(this.root, path), text);
  }

  private git(...args: string[]): void {
    execFileSync("git", args, { cwd: this.root });
  }
}
