/** Changes whose fault, or lack of one, no main call of a model shows: the file before and after, and what must be said of it. */
import { edited, net } from "../support/models.ts";

export type Row = [string | undefined, string, ...string[]];

const method = (text: string): string => `\n${text.replace(/^/gm, "    ")}\n`;
const change = (text: string, ...edits: [string, string][]): [string, string] => [text, edited(text, ...edits)];
const [PASSED, RAISES, MISMATCH] = [
  ["Net passed"],
  ["error runtime-error", "Net failed"],
  ["error shape-mismatch", "Net failed"],
];

const LAYERS = "self.a = nn.Linear(8, 16)\nself.b = nn.Linear(16, 4)";
const NET = net(LAYERS, "return self.b(self.a(x))");
const FEATURES = NET + method("def features(self, x):\n    return self.a(x) @ torch.ones(16, 2)");
const DECODED = `WIDTH = 64\n${net(`${LAYERS}\nself.c = nn.Linear(WIDTH, 2)`, "return self.b(self.a(x))")}${method("def decode(self, z):\n    return self.c(z)")}`;
const WIDER: [string, string][] = [
  ["(8, 16)", "(8, 32)"],
  ["(16, 4)", "(32, 4)"],
];
const PRUNED =
  NET + method("def prune(self):\n    self.b = nn.Linear(3, 4)\n    self.a.weight.data = self.a.weight.data[:3]");
const BEST =
  NET +
  method(
    "def best(self, x, k=None):\n    y = self(x)\n    if k is not None:\n        y = y.topk(min(k, y.size(1)))[0]\n    return y",
  );
const SCORED = NET + method("def score(self, x):\n    return self(x).sum(1)");
const CENTRED = `import torch\n\n\ndef centre(x):\n    return x - torch.mean(x)\n`;
const USER = "\n\ndef main():\n    return centre(load())\n";
const LOSS = `import torch.nn.functional as F\n\n\ndef loss(logits, labels):\n    return F.cross_entropy(logits, labels)\n`;
const CACHE = `import torch


class Cache:
    def __init__(self):
        self.keys = None

    def add(self, keys):
        self.keys = keys if self.keys is None else torch.cat([self.keys, keys], 1)
        return self.keys
`;
const drawn = (draw: string): string =>
  `import random\nimport numpy as np\n${edited(
    net(`${LAYERS}\nself.aux = nn.Linear(16, 16)`, "x = self.a(x)\nBRANCH\nreturn self.b(x)"),
    ["BRANCH", `if self.training and ${draw} < 0.02:\n            x = x + self.aux(x)`],
  )}`;
const AUX: [string, string] = ["Linear(16, 16)", "Linear(16, 32)"];
const STATEFUL = edited(
  net("self.a = nn.Linear(8, 8)", "BRANCH\ny = self.a(x)\nreturn y, (y, y)", { inputs: "x, state=None" }),
  ["BRANCH", "if state is not None:\n            state = list(state)\n            state[0] = x = x + state[1]"],
);
const CACHED = edited(
  net("self.a = nn.Linear(8, 8)\nself.past = []", "BRANCH\nreturn self.a(x)", { inputs: "x, use_cache=False" }),
  ["BRANCH", "if use_cache:\n            self.past = self.past + [x]\n            x = torch.stack(self.past).mean(0)"],
);
const PAIRED = net(
  "self.count = count\nself.all = nn.ModuleList(nn.Linear(8, 8) for _ in range(count // 2 * 2))",
  "return sum(self.all[i](x) for i in range(self.count // 2 * 2))",
  { parameters: "count=4" },
);
const flagged = (line: string): string =>
  edited(NET, ["(self, x)", "(self, x, raw=False)"], ["return", `if raw:\n            ${line}\n        return`]);
const EXPORTED = (line: string): string =>
  `${NET + method(`def export(self):\n    ${line}`)}\n\ndef small():\n    return Net()\n\n\ndef save(made):\n    made.export()\n`;
const LIGHTNING = `${edited(NET, ["(nn.Module)", "(lightning.LightningModule)"], ["import torch\n", "import lightning\nimport torch\n"])}${method(
  `def model_step(self, batch):
    x, y = batch
    logits = self(x)
    return F.cross_entropy(logits, y)

def training_step(self, batch, batch_idx):
    loss = self.model_step(batch)
    self.log("loss", loss)
    return loss`,
)}`;
const ENTROPY = "F.cross_entropy(logits, y) - logits.softmax(1).log().sum(1)";
const SKIPPED = net(
  "self.a = nn.Conv2d(3, 3, 1)",
  `y = F.interpolate(F.max_pool2d(self.a(x), 2), scale_factor=2)
   y = F.pad(y, (0, x.shape[3] - y.shape[3], 0, x.shape[2] - y.shape[2]))
   return torch.cat([x, y], 1)`,
);
const limited = (line: string): string =>
  edited(
    net("self.top = top\nself.a = nn.Linear(8, 6)", "x = self.a(x)\nBRANCH\nreturn x", { parameters: "top=None" }),
    ["BRANCH", `if self.top is not None and self.top < 99:\n            ${line}`],
  );

const REMEMBERS = edited(
  net("self.a = nn.Linear(8, 8)\nself.past = None", "BRANCH\nreturn self.a(x) + torch.ones(len(x), 1)", {
    inputs: "x, use_cache=False",
  }),
  [
    "BRANCH",
    "rows = len(x)\n        if use_cache:\n            x = self.past = x if self.past is None else torch.cat([self.past, x])",
  ],
);
const MASKED = edited(
  net("self.a = nn.Linear(8, 8)", "x = self.a(x).view(len(x), 4, 2, -1)\nBRANCH\nreturn x", {
    inputs: "x, scale=None",
  }),
  ["BRANCH", "if scale is not None:\n            x = x * scale.flatten(1).mean(1)[:, None, None, None]"],
);

export const PROGRAMS: Record<string, Row> = {
  pads_the_other_side: [...change(SKIPPED, ["x.shape[2] - y.shape[2]", "x.shape[3] - y.shape[3]"]), ...MISMATCH],
  pads_in_front: [...change(SKIPPED, ["0, x.shape[2] - y.shape[2]", "x.shape[2] - y.shape[2], 0"]), ...PASSED],
  number_turns_on_a_slip: [limited("x = x.topk(self.top)[0]"), limited("x = x.topk(self.top)[0] + x"), ...MISMATCH],
  new_option_wants_another_number: [
    net("self.a = nn.Linear(8, 6)", "return self.a(x)"),
    limited("x = x.view(-1, self.top + 5)"),
    ...PASSED,
  ],
  dependent_left_behind: [...change(FEATURES, ...WIDER), ...MISMATCH],
  dependent_moved_with_it: [...change(FEATURES, ...WIDER, ["(16, 2)", "(32, 2)"]), ...PASSED],
  resized_with_its_method: [...change(DECODED, ["(WIDTH, 2)", "(WIDTH + 24, 2)"]), ...PASSED],
  surgery_spoils_nothing: [
    PRUNED + method("def score(self, x):\n    return x"),
    edited(PRUNED, ["[:3]", "[:2]"]) + method("def score(self, x):\n    return self(x)"),
    ...PASSED,
  ],
  count_beyond_the_axis: [...change(BEST, ["min(k, y.size(1))", "k"]), ...RAISES],
  count_is_checked: [
    ...change(BEST, ["y = y.topk(min(k, y.size(1)))", "assert k <= 4\n            y = y.topk(k)"]),
    ...PASSED,
  ],
  method_waits_for_its_setup: [
    SCORED,
    edited(SCORED, [".sum(1)", ".sum(1) * self.scale"]) +
      method("def calibrate(self, loader):\n    self.scale = loader.scale"),
    ...PASSED,
  ],
  loss_function_breaks: [...change(LOSS, ["(logits, labels)\n", "(logits, labels).mean(1)\n"]), "error shape-mismatch"],
  loss_function_is_smoothed: change(LOSS, ["(logits, labels)\n", "(logits, labels, label_smoothing=0.1)\n"]),
  function_and_caller_move: change(CENTRED + USER, ["torch.mean(x)", "torch.mean(x, 6)"], ["(load())", "(load(7))"]),
  function_takes_another_layout: change(
    CENTRED + USER,
    ["centre(x)", "centre(x, axis=6)"],
    ["torch.mean(x)", "torch.mean(x, axis)"],
  ),
  cache_breaks_when_filled: [...change(CACHE, ["[self.keys, keys]", "[self.keys, [keys]]"]), "error runtime-error"],
  state_is_fed_back: [...change(STATEFUL, ["list(state)", "tuple(state)"]), ...RAISES],
  second_call_breaks: [
    ...change(CACHED, ["torch.stack(self.past).mean(0)", "torch.cat(self.past).view(x.shape)"]),
    ...MISMATCH,
  ],
  second_call_works: [...change(CACHED, [".mean(0)", ".sum(0)"]), ...PASSED],
  cache_is_forgotten: [...change(REMEMBERS, ["ones(len(x), 1)", "ones(rows, 1)"]), ...MISMATCH],
  fits_one_batch_size: [...change(MASKED, ["[:, None, None, None]", "[:, None, None]"]), ...MISMATCH],
  drawn_by_python: [...change(drawn("random.random()"), AUX), ...MISMATCH],
  drawn_by_numpy: [...change(drawn("np.random.rand()"), AUX), ...MISMATCH],
  drawn_and_fine: [...change(drawn("torch.rand(1)"), ["16, 16)", "16, 16, bias=False)"]), ...PASSED],
  odd_count_breaks: [...change(PAIRED, ["self.count // 2 * 2", "self.count"]), ...RAISES],
  odd_count_in_new_code: [undefined, edited(PAIRED, ["self.count // 2 * 2", "self.count + 0"]), ...PASSED],
  new_method_skips_a_layer: [NET, NET + method("def twice(self, x):\n    return self.b(self(x))"), ...MISMATCH],
  new_method_wants_other_data: [
    NET,
    NET + method("def decode(self, z):\n    return z.permute(5, 4, 3, 2, 1, 0)"),
    ...PASSED,
  ],
  new_choice_breaks: [
    SCORED,
    edited(
      SCORED,
      ["score(self, x)", "score(self, x, mean=False)"],
      ["return self(x)", "if mean:\n            return self(x) / [2]\n        return self(x)"],
    ),
    ...RAISES,
  ],
  new_choice_works: [NET, flagged("return self.a(x)"), ...PASSED],
  new_export_breaks: [
    EXPORTED("pass").replace("def export", "def other"),
    EXPORTED("return self.a.weight.sum(2)"),
    "error shape-mismatch",
    "small passed",
    "Net failed",
  ],
  loss_is_no_scalar: [...change(LIGHTNING, ["F.cross_entropy(logits, y)", ENTROPY]), ...RAISES],
  loss_is_a_scalar: [...change(LIGHTNING, ["F.cross_entropy(logits, y)", `${ENTROPY}.mean()`]), ...PASSED],
};
