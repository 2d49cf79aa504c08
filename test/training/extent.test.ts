/** "Same as before" is said only of what was compared. */
import { describe, expect, test } from "vitest";
import type { Report } from "../../src/finding/report.ts";
import { check } from "../support/command.ts";
import { edited } from "../support/models.ts";
import { TestRepository } from "../support/repository.ts";
import { model } from "./changes.ts";

type Replacement = [from: string, to: string];
type Changes = Record<string, [string, ...Replacement[]]>;

const NET = model("self.body = nn.Linear(7, 4)", "return self.body(x)");
const STEPPED = `${edited(NET, ["4)", "4)\n        self.criterion = nn.CrossEntropyLoss()"])}
    def training_step(self, batch):
        x, y = batch
        loss = self.criterion(self(x), y)
        return loss

    def report(self, rows):
        rows.add_row("size", self.body.in_features)
`;
/** Its gradients magnify rounding. */
const NORMALISED = edited(
  STEPPED,
  [
    "nn.Linear(7, 4)",
    "nn.Sequential(*[m for n in [784] + [64] * 6 for m in (nn.Linear(n, 64), nn.BatchNorm1d(64), nn.ReLU())])",
  ],
  ["self(x), y", "self(0.8 * x + 0.2 * x.flip(0)), y"],
);
const MIXED = `${NET}

def mix(x, share):
    return share * x + (1 - share) * x.flip(0)


if __name__ == "__main__":
    net = Net()
    optimizer = torch.optim.Adam(net.parameters(), lr=0.01)
    for _ in range(100):
        x, y = torch.randn(5, 7), torch.randint(4, (5,))

        def closure():
            optimizer.zero_grad()
            loss = F.cross_entropy(net(mix(x, 0.8)), y)
            loss.backward()
            return loss

        optimizer.step(closure)
    print("done after", 100, "steps")
`;
const MIX = "share * x + (1 - share) * x.flip(0)";
const LOSS =
  "import torch\n\n\ndef loss(out, target):\n    return (out.square() * torch.sigmoid(out) - target).mean()\n";
const SAVER = "def save(store):\n    store.put_all(torch.zeros(2))\n";
const BRANCHED = model(
  "self.body = nn.Linear(7, 4)",
  "if x.shape[-1] == 9:\n    x = x[:, :7]\n    x = x * 2\nreturn self.body(x)",
);

function repositoryOf(changes: Changes): string {
  const files = (text: (base: string, ...edits: Replacement[]) => string) =>
    Object.fromEntries(Object.entries(changes).map(([name, change]) => [`${name}.py`, text(...change)]));
  return TestRepository.create(
    files((base) => base),
    files(edited),
  ).root;
}

function once(changes: Changes, flags = ["--expect-same"]): () => ReturnType<typeof check> {
  let outcome: ReturnType<typeof check> | undefined;
  return () => {
    outcome ??= check(repositoryOf(changes), flags);
    return outcome;
  };
}

const errorsIn = ({ findings }: Report, name: string): string[] =>
  findings
    .filter(({ severity, cause }) => severity === "error" && cause.path === `${name}.py`)
    .map(({ cause, message }) => `${cause.source?.trim()}: ${message}`);
const behaviourOf = ({ models }: Report, name: string) => models.find(({ path }) => path === `${name}.py`)?.behaviour;

describe("a slip in training is an error", () => {
  const reviewed = once({
    detached: [STEPPED, ["return loss", "return loss.detach().requires_grad_()"]],
    smoothed: [STEPPED, ["CrossEntropyLoss()", "CrossEntropyLoss(label_smoothing=0.3)"]],
    function: [LOSS, ["torch.sigmoid(out)", "torch.sigmoid(out).detach()"]],
    swapped: [MIXED, [MIX, "torch.lerp(x, x.flip(0), share)"]],
    rate: [MIXED, ["lr=0.01", "lr=0.1"]],
    uncleared: [MIXED, ["            optimizer.zero_grad()\n", ""]],
  });
  test.each([
    ["detached", /^return loss.detach.*the gradient of `body/],
    ["smoothed", /label_smoothing.*outputs differ/],
    ["function", /detach.*the gradient of `argument 1`/],
    ["swapped", /^return torch.lerp.*in a training step of swapped.py.*the loss differs/],
    ["rate", /lr=0.1.*the update of `body/],
    ["uncleared", /the gradient of `body/],
  ])("%s", async (name, error) => {
    expect(errorsIn((await reviewed()).report, name)).toEqual([expect.stringMatching(error)]);
  });
});

test("honest rewrites of a step, a loss and a script are the same, and pass", async () => {
  const renaming: Replacement[] = [
    ["self.body =", "self.trunk ="],
    ["self.body(", "self.trunk("],
  ];
  const { report, status } = await once({
    step: [STEPPED, ["self.criterion(self(x), y)", "F.nll_loss(self(x).log_softmax(-1), y)"]],
    normalised: [NORMALISED, ["0.8 * x + 0.2 * x.flip(0)", "torch.lerp(x.flip(0), x, 0.8)"]],
    typed: [STEPPED, ["def report(self, rows):", "def report(self, rows: object) -> None:"]],
    function: [LOSS, ["out.square() * torch.sigmoid(out)", "out * torch.nn.functional.silu(out)"]],
    lerp: [MIXED, [MIX, "torch.lerp(x.flip(0), x, share)"], ...renaming],
    moved: [
      `${STEPPED}\n\n${SAVER}`,
      [`\n\n${SAVER}`, ""],
      ["class Net", `${SAVER}\n\nclass Net`],
      ["body(x)", "body(x + 0)"],
    ],
    unused: [NET, ["class Net", `${SAVER.replace("save", "not_yet_called")}\n\nclass Net`], ["body(x)", "body(x + 0)"]],
    constant: [NET, ["\n\nclass", "\nWIDTH = 4\n\n\nclass"], ["7, 4", "7, WIDTH"]],
  })();
  expect([status, report.skipped]).toEqual([0, []]);
  expect(report.models.map(({ behaviour }) => behaviour?.status)).toEqual(Array(7).fill("same"));
  expect(behaviourOf(report, "lerp")?.summary).toContain("the loss, gradients and updates in lerp.py");
});

test("a definition that was only moved passes, though a model beside it cannot run", async () => {
  const idle =
    "class Idle(nn.Module):\n    def forward(self, x):\n        return __import__('not_installed').run(Net()(x))\n\n\n";
  const { report, status } = await once({
    net: [
      edited(`${NET}\n\n`, ["class Net", `${idle}class Net`]),
      [idle, ""],
      ["body(x)\n\n\n", `body(x)\n\n\n${idle}`],
    ],
  })();
  expect([status, report.lines]).toEqual([0, undefined]);
  expect(report.models).toContainEqual(expect.objectContaining({ name: "Idle", status: "skipped" }));
});

describe("what no comparison ran is not passed as the same", () => {
  const UNCALLED: Changes = { method: [STEPPED, ['"size"', '"width"']] };
  const reviewed = once({
    ...UNCALLED,
    branch: [BRANCHED, ["x * 2", "x * 3"]],
    deletion: [BRANCHED, ["            x = x * 2\n", ""]],
    default: [edited(STEPPED, ["self, rows", "self, rows, digits=2"]), ["digits=2", "digits=3"]],
    constant: [`${NET}\n\nEPOCHS = 3\n`, ["EPOCHS = 3", "EPOCHS = 4"], ["self.body(x)", "self.body(x + 0)"]],
    afterwards: [MIXED, ["after", "in"]],
    unseeded: [
      edited(
        MIXED,
        ["torch.randn(5, 7)", "torch.tensor(list(os.urandom(35))).view(5, 7) / 255"],
        ["import torch\n", "import os\nimport torch\n"],
      ),
      [MIX, "torch.lerp(x.flip(0), x, share)"],
      ["lr=0.01", "lr=1e-2"],
    ],
    helper: [`import torch\n\n\n${SAVER}`, ["zeros", "ones"]],
  });

  test.each(["method", "branch", "deletion", "default", "constant", "afterwards", "unseeded"])("%s", async (name) => {
    const { report } = await reviewed();
    const summary = expect.stringMatching(
      new RegExp(`^only partly .* no difference in .*; not compared: ${name}.py:\\d+$`),
    );
    expect(behaviourOf(report, name)).toEqual({ status: "not-compared", summary });
    expect(report.skipped).toContainEqual({ check: "the behaviour of Net", reason: summary });
  });

  test("it fails without a finding, and names a line that belongs to no model", async () => {
    const { report, status, stderr } = await reviewed();
    expect(report.findings.filter(({ severity }) => severity !== "note")).toEqual([]);
    expect([status, stderr]).toEqual([1, "dgr-hook: not shown to be the same: Net, helper.py:5"]);
  });

  test("without the flag it passes, and the note says what was compared", async () => {
    const greedy = `${NET}\n    def choose(self, x, heat=1.0):\n        return (self(x) / heat).argmax(-1)\n`;
    const { report, status } = await once(
      { greedy: [greedy, ["/ heat", "* heat"]], rate: [MIXED, ["lr=0.01", "lr=0.1"]] },
      [],
    )();
    expect(status).toBe(0);
    expect(report.findings.map(({ message }) => message)).toEqual([
      "`Net`: only partly compared with base: no difference in its own call; not compared: rate.py:21",
      expect.stringMatching(/no difference in its own call, `Net.choose`; not compared: greedy.py:\d+$/),
    ]);
  });
});

/** A kernel that keeps ten bits of its operand while the switch is on, as a GPU's does. */
const kernel = (isOn: string): string => `

def product(x, weight):
    if ${isOn}:
        x = x + (x.detach().view(torch.int32) & -8192).view(torch.float32) - x.detach()
    return x @ weight.T
`;

test("TF32 is off in comparisons, whether it is the default or the script's choice", async () => {
  const net = model("self.body = nn.Linear(7, 4, bias=False)", "return self.body(x)");
  const script = edited(MIXED.slice(NET.length), [
    "net = Net()",
    'torch.set_float32_matmul_precision("high")\n    net = Net()',
  ]);
  const toKernel: Replacement = ["self.body(x)", "product(x, self.body.weight)"];
  const { report, status } = await once({
    cudnn: [net + kernel("torch.backends.cudnn.allow_tf32"), toKernel],
    script: [net + kernel("torch.backends.cuda.matmul.allow_tf32") + script, toKernel],
  })();
  expect(report.models.map(({ behaviour }) => behaviour?.status)).toEqual(["same", "same"]);
  expect(status).toBe(0);
});
