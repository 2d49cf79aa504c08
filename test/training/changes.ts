/** For each probe, a small program, a change that breaks it silently, and a tempting one that does not. */
import type { RuleName } from "../../src/finding/rules.ts";

type Replacement = [from: string, to: string];

export interface Sample {
  name: string;
  rule: RuleName;
  base: string;
  broken: Replacement[];
  /** Text that is on the line to blame. */
  cause: string | RegExp;
  /** The lines that the patch writes. */
  patch: string[];
  clean: Replacement[];
}

const IMPORTS = "import torch\nimport torch.nn.functional as F\nfrom torch import nn\n";
const block = (lines: string, indent: number): string => lines.replace(/^/gm, " ".repeat(indent));

export function model(build: string, forward: string): string {
  return `${IMPORTS}

class Net(nn.Module):
    def __init__(self):
        super().__init__()
${block(build, 8)}

    def forward(self, x):
${block(forward, 8)}
`;
}

const DATA = "data = [(torch.randn(4, 7), torch.randint(2, (4,))) for _ in range(12)]";
const STEP = "loss = F.cross_entropy(net(x), y)\noptimizer.zero_grad()\nloss.backward()\noptimizer.step()";

export function script(net: string, step: string = STEP, data: string = DATA): string {
  return `${net}

if __name__ == "__main__":
${block(data, 4)}
    net = Net()
    optimizer = torch.optim.SGD(net.parameters(), lr=0.1)
    for index, (x, y) in enumerate(data):
${block(step, 8)}
`;
}

export const TWO_LAYERS = model(
  "self.body = nn.Linear(7, 6)\nself.head = nn.Linear(6, 2)",
  "x = self.body(x)\nreturn self.head(x)",
);
export const REGRESSOR = model("self.head = nn.Linear(7, 1)", "return self.head(x).squeeze(-1)");
export const REGRESSION = STEP.replace("F.cross_entropy(net(x), y)", "F.mse_loss(net(x), y.float())");
const ATTENTION = model(
  "self.embed = nn.Embedding(30, 12)\nself.head = nn.Linear(12, 30)",
  "h = self.embed(x)\nh = F.scaled_dot_product_attention(h, h, h, is_causal=True)\nreturn self.head(h)",
);
const MASKED = model(
  "self.body = nn.Linear(7, 6)  # trained under torch.autocast(device)",
  "x = self.body(x)\nreturn x.masked_fill(x > 9, -100.0)",
);
const BODY = "x = self.body(x)";
const HEAD = "self.head = nn.Linear(6, 2)";
const then = (line: string, next: string): Replacement => [line, `${line}\n        ${next}`];

export const IN_MODELS: Sample[] = [
  {
    name: "scrambled",
    rule: "axes-scrambled",
    base: model(
      "self.body = nn.Embedding(30, 6)\nself.conv = nn.Conv1d(6, 4, 1)",
      "x = self.body(x)\nreturn self.conv(x.permute(0, 2, 1))",
    ),
    broken: [["x.permute(0, 2, 1)", "x.view(len(x), 6, -1)"]],
    cause: "x.view",
    patch: ["return self.conv(x.transpose(1, 2))"],
    clean: [["x.permute(0, 2, 1)", "x.transpose(1, 2).reshape(len(x), 6, -1)"]],
  },
  {
    name: "batch_first",
    rule: "batch-mixing",
    base: model("self.rnn = nn.GRU(7, 6, batch_first=True)", "return self.rnn(x)[0][:, -1]"),
    broken: [["nn.GRU(7, 6, batch_first=True)", "nn.LSTM(7, 6)"]],
    cause: "nn.LSTM",
    patch: ["self.rnn = nn.LSTM(7, 6, batch_first=True)"],
    clean: [
      [", batch_first=True", ""],
      ["self.rnn(x)[0][:, -1]", "self.rnn(x.transpose(0, 1))[0][-1]"],
    ],
  },
  {
    name: "softmax_axis",
    rule: "batch-mixing",
    base: TWO_LAYERS,
    broken: [then(BODY, "x = x * x.softmax(dim=0)")],
    cause: "softmax",
    patch: ["x = x * x.softmax(dim=1)"],
    clean: [then(BODY, "x = x * x.softmax(dim=1) + torch.randn_like(x)")],
  },
  {
    name: "future",
    rule: "future-leak",
    base: ATTENTION,
    broken: [["is_causal=True", "scale=0.5"]],
    cause: "scale=0.5",
    patch: ["h = F.scaled_dot_product_attention(h, h, h, scale=0.5, is_causal=True)"],
    clean: [["is_causal=True", "attn_mask=x.new_ones(x.shape[1], x.shape[1]).tril().bool()"]],
  },
  {
    name: "detached",
    rule: "no-gradient",
    base: TWO_LAYERS,
    broken: [[BODY, "x = self.body(x).detach().tanh()"]],
    cause: "detach",
    patch: ["x = self.body(x).tanh()"],
    clean: [[BODY, "with torch.no_grad():\n            x = self.body(x)"]],
  },
  {
    name: "unused",
    rule: "no-gradient",
    base: model("self.norm1 = nn.LayerNorm(7)", "x = self.norm1(x)\nreturn x.relu()"),
    broken: [
      then("self.norm1 = nn.LayerNorm(7)", "self.norm2 = nn.LayerNorm(7)"),
      ["x.relu()", "self.norm1(x.relu())"],
    ],
    cause: "norm",
    patch: ["return self.norm2(x.relu())"],
    clean: [
      then("self.norm1 = nn.LayerNorm(7)", "self.norm2 = nn.LayerNorm(7)"),
      ["return x.relu()", "return x.relu()\n\n    def embed(self, x):\n        return self.norm2(x)"],
    ],
  },
  {
    name: "plain_list",
    rule: "unregistered-parameter",
    base: TWO_LAYERS,
    broken: [then(HEAD, "self.more = [nn.Linear(6, 6)]"), then(BODY, "x = self.more[0](x)")],
    cause: "self.more = ",
    patch: ["self.more = nn.ModuleList([nn.Linear(6, 6)])"],
    clean: [then(HEAD, "self.order = [self.body, self.head]"), [BODY, "x = self.order[0](x)"]],
  },
  {
    name: "made_in_forward",
    rule: "parameter-in-forward",
    base: TWO_LAYERS,
    broken: [then(BODY, "x = nn.Linear(6, 6)(x)")],
    cause: "nn.Linear(6, 6)",
    patch: ["self.linear = nn.Linear(6, 6)", "x = self.linear(x)"],
    clean: [then(BODY, "x = nn.ReLU()(x)")],
  },
  {
    name: "dropout",
    rule: "dropout-in-eval",
    base: TWO_LAYERS,
    broken: [then(BODY, "x = F.dropout(x, 0.2)")],
    cause: "F.dropout",
    patch: ["x = F.dropout(x, 0.2, training=self.training)"],
    clean: [then(BODY, "x = F.dropout(x, 0.2, training=True)")],
  },
];

export const IN_NUMBERS: Sample[] = [
  {
    name: "nan_gradient",
    rule: "non-finite",
    base: TWO_LAYERS,
    broken: [then(BODY, "x = (x - x[:, :1]).square().sqrt()")],
    cause: "sqrt",
    patch: ["x = (x - x[:, :1]).square().clamp_min(1e-12).sqrt()"],
    clean: [then(BODY, 'x = x.masked_fill(x < x.amax(1, keepdim=True), float("-inf")).softmax(1)')],
  },
  {
    name: "half_precision",
    rule: "autocast-failure",
    base: MASKED,
    broken: [["-100.0", "-1e9"]],
    cause: "-1e9",
    patch: ["return x.masked_fill(x > 9, torch.finfo(x.dtype).min)"],
    clean: [["-100.0", "-1e4"]],
  },
  {
    name: "cpu_constant",
    rule: "tensor-left-on-cpu",
    base: `${TWO_LAYERS}\n\nDEVICE = "cuda"\n`,
    broken: [then(HEAD, "self.shift = torch.ones(6)"), then(BODY, "x = x + self.shift")],
    cause: "self.shift = ",
    patch: ['self.register_buffer("shift", torch.ones(6), persistent=False)'],
    clean: [then(HEAD, "self.shift = torch.ones(6)"), then(BODY, "x = x + self.shift.to(x.device)")],
  },
  {
    name: "cpu_factory",
    rule: "tensor-left-on-cpu",
    base: `${TWO_LAYERS}\n\nDEVICE = "cuda"\n`,
    broken: [then(BODY, "x = x * torch.arange(6).exp()")],
    cause: "arange",
    patch: ["x = x * torch.arange(6, device=x.device).exp()"],
    clean: [
      then(
        BODY,
        "x = x[:, torch.arange(6).flip(0)] * torch.tensor(2.0)\n        x = F.pad(x, [torch.tensor([0])] * 2)",
      ),
    ],
  },
];

export const IN_SCRIPTS: Sample[] = [
  {
    name: "broadcast",
    rule: "loss-broadcast",
    base: script(REGRESSOR, REGRESSION),
    broken: [["self.head(x).squeeze(-1)", "F.softplus(self.head(x))"]],
    cause: "softplus",
    patch: ["loss = F.mse_loss(net(x).squeeze(-1), y.float())"],
    clean: [["F.mse_loss(net(x), y.float())", "((net(x)[:, None] - net(x)) * (y[:, None] - y)).relu().mean()"]],
  },
  {
    name: "double_softmax",
    rule: "wrong-loss-input",
    base: script(TWO_LAYERS),
    broken: [["return self.head(x)", "return self.head(x).softmax(1)"]],
    cause: "softmax",
    patch: ["return self.head(x)"],
    clean: [["return self.head(x)", "return self.head(x).log_softmax(1)"]],
  },
  {
    name: "dead_term",
    rule: "no-gradient",
    base: script(TWO_LAYERS),
    broken: [then("loss = F.cross_entropy(net(x), y)", "loss = loss + 0.1 * net(x).detach().square().mean()")],
    cause: "detach",
    patch: ["loss = loss + 0.1 * net(x).square().mean()"],
    clean: [then("loss = F.cross_entropy(net(x), y)", "loss = loss + F.mse_loss(net(x), net(-x).detach())")],
  },
  {
    name: "left_out",
    rule: "not-in-optimizer",
    base: script(TWO_LAYERS),
    broken: [["net.parameters()", '[{"params": net.body.parameters(), "lr": 0.01}]']],
    cause: '"params"',
    patch: [
      'optimizer = torch.optim.SGD([{"params": net.body.parameters(), "lr": 0.01}, {"params": net.head.parameters()}], lr=0.1)',
    ],
    clean: [
      ["net = Net()", "net = Net()\n    net.body.requires_grad_(False)"],
      ["net.parameters()", "net.head.parameters()"],
    ],
  },
  {
    name: "never_cleared",
    rule: "gradients-not-cleared",
    base: script(TWO_LAYERS),
    broken: [
      ["optimizer.zero_grad()\n        ", ""],
      ["optimizer.step()", "if index % 3 == 2:\n            optimizer.step()"],
    ],
    cause: /backward|step|index % 3/,
    patch: ["optimizer.zero_grad()"],
    clean: [
      ["optimizer.zero_grad()\n        ", ""],
      ["optimizer.step()", "if index % 3 == 2:\n            optimizer.step()\n            optimizer.zero_grad(False)"],
    ],
  },
  {
    name: "discarded",
    rule: "gradients-discarded",
    base: script(TWO_LAYERS),
    broken: [["optimizer.step()", "if index % 3 == 2:\n            optimizer.step()"]],
    cause: /step|index % 3/,
    patch: ["optimizer.zero_grad()"],
    clean: [["optimizer.zero_grad()", "net.zero_grad()"]],
  },
];

const WITH_DROPOUT = TWO_LAYERS.replace("self.head(x)", "self.head(F.dropout(x, 0.5, self.training))");
const VALIDATED = script(WITH_DROPOUT, `${STEP}\nvalidate(net, x)\nnet.train()`).replace(
  "if __name__",
  "@torch.no_grad()\ndef validate(net, x):\n    net.eval()\n    print(net(x))\n\n\nif __name__",
);

export const IN_MODES: Sample[] = [
  {
    name: "no_eval",
    rule: "dropout-in-eval",
    base: VALIDATED,
    broken: [["    net.eval()\n", ""]],
    cause: "print",
    patch: ["net.eval()"],
    clean: [["net.eval()", "net.train(False)"]],
  },
  {
    name: "no_train",
    rule: "left-in-eval-mode",
    base: script(WITH_DROPOUT),
    broken: [then("optimizer.step()", "if index:\n            net.eval()\n            net(x)")],
    cause: "net.eval()",
    patch: ["net.train()"],
    clean: [["lr=0.1)", "lr=0.1)\n    net.eval()\n    net(data[0][0])\n    net.train()"]],
  },
  {
    name: "late_head",
    rule: "not-in-optimizer",
    base: script(TWO_LAYERS),
    broken: [["lr=0.1)", "lr=0.1)\n    net.head = nn.Linear(6, 3)"]],
    cause: "net.head",
    patch: ["optimizer = torch.optim.SGD(net.parameters(), lr=0.1)"],
    clean: [["net = Net()", "net = Net()\n    net.head = nn.Linear(6, 3)"]],
  },
  {
    name: "penalty",
    rule: "no-gradient",
    base: script(TWO_LAYERS),
    broken: [then("net(x), y)", "loss = loss + sum(p.data.abs().sum() for p in net.parameters())")],
    cause: "p.data",
    patch: ["loss = loss + sum(p.abs().sum() for p in net.parameters())"],
    clean: [then("optimizer.step()", "total = loss + sum(p.data.abs().sum() for p in net.parameters())")],
  },
];

/** These raise, in the loss or in the backward pass. */
export const IN_STEPS: Sample[] = [
  {
    name: "kept_state",
    rule: "runtime-error",
    base: script(TWO_LAYERS),
    broken: [then(HEAD, "self.state = 0"), then(BODY, "x = x + self.state\n        self.state = x.square().mean()")],
    cause: "self.state",
    patch: ["self.state = self.state.detach()"],
    clean: [then(HEAD, "self.state = 0"), then(BODY, "x = x + self.state\n        self.state = x.mean().detach()")],
  },
  {
    name: "in_place",
    rule: "runtime-error",
    base: TWO_LAYERS,
    broken: [[BODY, "x = self.body(x).sigmoid()\n        x += 1"]],
    cause: /sigmoid|\+=/,
    patch: ["x = x + 1"],
    clean: [then(BODY, "x += 1")],
  },
  {
    name: "float_labels",
    rule: "runtime-error",
    base: script(TWO_LAYERS),
    broken: [["torch.randint(2, (4,))", "torch.rand(4).round()"]],
    cause: "round",
    patch: ["loss = F.cross_entropy(net(x), y.long())"],
    clean: [["torch.randint(2, (4,))", "torch.rand(4, 2).softmax(1)"]],
  },
  {
    name: "more_classes",
    rule: "shape-mismatch",
    base: script(TWO_LAYERS, STEP, "data = [(torch.randn(90, 7), torch.arange(90) % 2)] * 4"),
    broken: [["% 2", "% 4"]],
    cause: "% 4",
    patch: ["self.head = nn.Linear(6, 4)"],
    clean: [["% 2", "% 1"]],
  },
  {
    name: "from_numpy",
    rule: "runtime-error",
    base: `import numpy as np\n${script(TWO_LAYERS)}`,
    broken: [["torch.randn(4, 7)", "torch.from_numpy(np.random.rand(4, 7))"]],
    cause: "from_numpy",
    patch: ["data = [(torch.from_numpy(np.random.rand(4, 7)).float(), torch.randint(2, (4,))) for _ in range(12)]"],
    clean: [["torch.randn(4, 7)", 'torch.from_numpy(np.random.rand(4, 7).astype("f"))']],
  },
];

export function edited(text: string, replacements: readonly Replacement[]): string {
  return replacements.reduce((result, [from, to]) => {
    if (!result.includes(from)) throw new Error(`the sample has no ${from}`);
    return result.replace(from, () => to);
  }, text);
}
