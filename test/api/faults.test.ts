import { describe, expect, test } from "vitest";
import { verifyApis } from "../../src/api/verify.ts";
import { changeOf } from "../support/change.ts";
import { alarmsIn, installed, patched, withImports } from "./support.ts";

const LAYER = "class Net(nn.Module):\n    def __init__(self):\n        super().__init__()\n";
const MODULE = "class Net(pl.LightningModule):\n";

/** The rule, the broken code, and the code after the patch; nothing where no patch may be offered. */
const FAULTS: [rule: string, broken: string, fixed?: string][] = [
  ["unknown-api", "nn.Lienar(2, 3)", "nn.Linear(2, 3)"],
  ["unknown-api", "nn.Conv2D(1, 2, 3)", "nn.Conv2d(1, 2, 3)"],
  ["unknown-api", "nn.Conv4d(1, 2, 3)"],
  ["unknown-api", "nn.SwiGLU(8)"],
  ["unknown-api", "nn.linear(4, 8)", "nn.Linear(4, 8)"],
  ["unknown-api", "def f(x):\n    return F.elu(nn.gelu(x))", "def f(x):\n    return F.elu(F.gelu(x))"],
  ["unknown-api", "def f(x):\n    return F.flatten(x, 1)", "def f(x):\n    return torch.flatten(x, 1)"],
  ["unknown-api", "np.norm([1])", "np.linalg.norm([1])"],
  ["unknown-api", "tf.log(1.0)", "tf.math.log(1.0)"],
  ["unknown-api", "F.relu(torch.ones(2)).normalize(dim=0)", "F.normalize(F.relu(torch.ones(2)), dim=0)"],
  ["unknown-api", "torch.ones(2).unsqueze(0)", "torch.ones(2).unsqueeze(0)"],
  ["unknown-api", "torch.ones(2, 2).max(dim=1).item()"],
  ["unknown-api", "torchvision.models.ResNet50_Weights.IMAGENET1K_V3"],
  [
    "unknown-api",
    "from torch.utils.data import Dataloader\nDataloader([])",
    "from torch.utils.data import DataLoader\nDataLoader([])",
  ],
  ["unknown-api", `${LAYER}        self.regster_buffer("a", None)`, `${LAYER}        self.register_buffer("a", None)`],
  ["unknown-api", "class Net(pl.LightningModule):\n    def setup(self, stage):\n        self.device = 'cpu'"],
  ["removed-api", "from numpy import *\nproduct([1])", "from numpy import *\nprod([1])"],
  [
    "removed-api",
    "from transformers import AdamW, Trainer",
    "from transformers import Trainer\nfrom torch.optim import AdamW",
  ],
  ["unknown-api", "x, lu = torch.solve(b, a)\nprint(lu)"],
  [
    "removed-api",
    "class Net(pl.LightningModule):\n    def validation_epoch_end(self, outputs):\n        self.report()",
    "class Net(pl.LightningModule):\n    def on_validation_epoch_end(self):\n        self.report()",
  ],
  ["wrong-arguments", "torch.optim.Adam([], learning_rate=1)", "torch.optim.Adam([], lr=1)"],
  ["wrong-arguments", "torch.optim.Adam([], momentum=0.9)"],
  ["wrong-arguments", "np.ones(2).sum(dim=0, keepdim=True)", "np.ones(2).sum(axis=0, keepdims=True)"],
  ["wrong-arguments", "F.softmax(x, axis=1)", "F.softmax(x, dim=1)"],
  ["wrong-arguments", "nn.LSTM(2, 3, bidirectonal=True)", "nn.LSTM(2, 3, bidirectional=True)"],
  ["wrong-arguments", "nn.Conv2d(1, 2, 3, 1, stride=2)"],
  ["wrong-arguments", "nn.Conv2d(1, 2, padding=2)", "nn.Conv2d(1, 2, 5, padding=2)"],
  ["wrong-arguments", "nn.Linear(2)"],
  ["wrong-arguments", "torch.cat(a, b, dim=1)", "torch.cat([a, b], dim=1)"],
  [
    "wrong-arguments",
    "from functools import partial\npartial(nn.LayerNorm, epsilon=1)",
    "from functools import partial\npartial(nn.LayerNorm, eps=1)",
  ],
  [
    "wrong-arguments",
    "class Wide(nn.Linear):\n    def __init__(self):\n        super().__init__(2, 3, use_bias=False)",
    "class Wide(nn.Linear):\n    def __init__(self):\n        super().__init__(2, 3, bias=False)",
  ],
  [
    "wrong-arguments",
    `${LAYER}        self.a = nn.Sequential(nn.Linear(2, 2))\n    def forward(self, x):\n        return self.a(x).mean(dims=1)`,
    `${LAYER}        self.a = nn.Sequential(nn.Linear(2, 2))\n    def forward(self, x):\n        return self.a(x).mean(dim=1)`,
  ],
  [
    "wrong-arguments",
    "class Mine(transformers.Trainer):\n    def compute_loss(self, model, inputs, return_outputs=False): ...",
    "class Mine(transformers.Trainer):\n    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None): ...",
  ],
  ["unknown-option", "F.nll_loss(x, y, reduction='batchmean')", "F.nll_loss(x, y, reduction='mean')"],
  ["not-callable", "torch.fft(x, dim=-1)", "torch.fft.fft(x, dim=-1)"],
  ["not-callable", "torch.fft(x, 3)"],
  ["unknown-option", "nn.MSELoss(reduction='average')", "nn.MSELoss(reduction='mean')"],
  [
    "unknown-option",
    'MODE = "billinear"\nF.interpolate(x, 2, mode=MODE)',
    'MODE = "bilinear"\nF.interpolate(x, 2, mode=MODE)',
  ],
  ["unknown-option", 'keras.layers.Dense(1, activation="leakyrelu")', 'keras.layers.Dense(1, activation="leaky_relu")'],
  [
    "not-callable",
    "from torch.utils import checkpoint\ncheckpoint(f, x)",
    "from torch.utils import checkpoint\ncheckpoint.checkpoint(f, x)",
  ],
  ["not-callable", "nn.Softmax(torch.ones(2), dim=0)", "nn.Softmax(dim=0)(torch.ones(2))"],
  ["not-callable", "np.ones(2).size(0)", "np.ones(2).shape[0]"],
  ["not-callable", "torch.ones(2).size[0]", "torch.ones(2).shape[0]"],
  ["conflicting-arguments", "nn.MultiheadAttention(100, 8)", "nn.MultiheadAttention(100, 10)"],
  ["conflicting-arguments", "nn.Conv2d(96, 96, 3, groups=64)", "nn.Conv2d(96, 96, 3, groups=96)"],
  ["conflicting-arguments", "nn.Conv2d(3, 64, 3, groups=4)"],
  ["conflicting-arguments", 'nn.Conv2d(3, 8, 3, stride=2, padding="same")', "nn.Conv2d(3, 8, 3, stride=2, padding=1)"],
  ["conflicting-arguments", "nn.Sequential([nn.ReLU()])", "nn.Sequential(*[nn.ReLU()])"],
  ["conflicting-arguments", "np.zeros(2, 3)", "np.zeros((2, 3))"],
  [
    "conflicting-arguments",
    "net = torch.load(path)\nnet.eval()",
    "net = torch.load(path, weights_only=False)\nnet.eval()",
  ],
  [
    "conflicting-arguments",
    "from torch.utils.data import DataLoader, RandomSampler\nDataLoader(d, shuffle=True, sampler=RandomSampler(d))",
    "from torch.utils.data import DataLoader, RandomSampler\nDataLoader(d, sampler=RandomSampler(d))",
  ],
  [
    "conflicting-arguments",
    "def block(width, heads=8):\n    return nn.MultiheadAttention(width, heads)\nblock(36)",
    "def block(width, heads=9):\n    return nn.MultiheadAttention(width, heads)\nblock(36)",
  ],
  [
    "conflicting-arguments",
    'keras.Sequential().save_weights("a.h5")',
    'keras.Sequential().save_weights("a.weights.h5")',
  ],
  ["not-callable", "from torch.utils import checkpoint\nblock = checkpoint(block)"],
  ["not-callable", "np.random(2, 3)"],
  ["not-callable", "with torch.no_grad:\n    pass", "with torch.no_grad():\n    pass"],
  ["unknown-api", "nn.init.zeros(w)", "nn.init.zeros_(w)"],
  ["unknown-api", "torch.uniform(0, 1, (2,))"],
  ["unknown-api", "torchvision.transforms.ToImage()", "torchvision.transforms.v2.ToImage()"],
  ["unknown-api", "keras.ops.random.normal((2,))", "keras.random.normal((2,))"],
  ["wrong-arguments", "nn.Embedding(4, 2, pad_idx=0)", "nn.Embedding(4, 2, padding_idx=0)"],
  ["wrong-arguments", "nn.BCELoss(pos_weight=w)"],
  ["wrong-arguments", "keras.callbacks.TensorBoard(write_grads=True)"],
  ["wrong-arguments", "torch.optim.lr_scheduler.MultiStepLR(o, step_size=3)"],
  [
    "wrong-arguments",
    "def build(rngs):\n    flax.nnx.Linear(2, 2)",
    "def build(rngs):\n    flax.nnx.Linear(2, 2, rngs=rngs)",
  ],
  [
    "wrong-arguments",
    `${MODULE}    def on_train_batch_end(self, outputs, batch, batch_idx, dataloader_idx): ...`,
    `${MODULE}    def on_train_batch_end(self, outputs, batch, batch_idx): ...`,
  ],
  ["wrong-arguments", `${MODULE}    def setup(self): ...`, `${MODULE}    def setup(self, stage): ...`],
  [
    "wrong-arguments",
    "class Log(pl.Callback):\n    def on_train_epoch_end(self, t, m, outputs):\n        print(outputs)",
  ],
  [
    "unknown-api",
    `${MODULE}    def __init__(self, h):\n        self.hparams = h`,
    `${MODULE}    def __init__(self, h):\n        self.save_hyperparameters(h)`,
  ],
  // These patches need a download or an accelerator to run, so they are compared as text.
  [
    "conflicting-arguments",
    'torchvision.models.vgg11(weights="imagenet")',
    'torchvision.models.vgg11(weights="DEFAULT")',
  ],
  ["wrong-arguments", "pl.Trainer(tpu_cores=8)", 'pl.Trainer(accelerator="tpu", devices=8)'],
  ["wrong-arguments", "pl.Trainer(gpus=2)", 'pl.Trainer(accelerator="gpu", devices=2)'],
];

describe("a fault is one finding, with the right patch or none", () => {
  test.each(FAULTS)("%s: %s", async (rule, broken, fixed) => {
    const findings = await alarmsIn(broken);
    expect(findings.map((finding) => finding.rule)).toEqual([rule]);
    const withoutPlainImports = (code: string): string => code.replace(/^import .*\n/gm, "");
    expect(withoutPlainImports(patched(withImports(broken), findings))).toBe(`${fixed ?? broken}\n`);
  });
});

const CORRECT: string[] = [
  "torch.ones(2, 2).sum(axis=1, keepdims=True)",
  "torch.cat([a, b], axis=1)",
  "torch.ones(2, 3).view(3, 2).permute(1, 0).to('cpu', torch.half)",
  "torchvision.models.resnet18(pretrained=True, num_classes=3)",
  "keras.layers.Dense(2, input_shape=(3,), name='a')",
  "np.arange(start=0, stop=3)",
  "nn.Linear(**options)",
  "nn.Conv2d(*sizes)",
  "nn.CrossEntropyLoss(torch.ones(3))",
  "torch.npu.is_available()",
  "torch.backends.cudnn.benchmark = True",
  "from torch.nn.utils.weight_norm import WeightNorm",
  "if hasattr(np, 'trapz'):\n    np.trapz([1])",
  "f = np.trapezoid if hasattr(np, 'trapezoid') else np.trapz",
  "OLD = np.__version__ < '2'\nif OLD:\n    np.NaN",
  "OLD = callable(torch.fft)\ndef f(x):\n    if OLD:\n        return torch.rfft(x, 1)",
  "from types import ModuleType\nf = torch.fft.rfft if isinstance(torch.fft, ModuleType) else torch.rfft",
  "import inspect\ndef modern():\n    return inspect.ismodule(torch.fft)\nif not modern():\n    torch.rfft(x, 1)",
  "if 'trapz' in np.__dict__:\n    np.trapz([1])",
  "if 'trapz' in vars(np):\n    np.trapz([1])",
  "from .flags import USE_OLD_FFT\nif USE_OLD_FFT:\n    torch.rfft(x, 1)",
  "match np.__version__[0]:\n    case '1':\n        np.NaN",
  "def f():\n    if np.__version__ >= '2':\n        return np.nan\n    return np.NaN",
  "def old():\n    return np.NaN\nvalue = old() if np.__version__ < '2' else 0",
  "try:\n    from transformers import AdamW\nexcept ImportError:\n    from torch.optim import AdamW",
  "try:\n    torch.optim.lr_scheduler.StepLR(o, 1, verbose=True)\nexcept TypeError:\n    pass",
  "from __future__ import annotations\nimport numpy\ndef f(x: numpy.float_): ...",
  "def f(np):\n    return np.NaN",
  "values = [np.NaN for np in rows]",
  "np.float = float\nnp.float(1)",
  "torch.Tensor.astype = torch.Tensor.to\ntorch.ones(1).astype(torch.half)",
  "x = torch.ones(1)\nif flag:\n    x = x.numpy()\nx.astype(int)",
  "x = torch.ones(1)\nfor i in range(2):\n    if i:\n        x.astype(int)\n    x = x.numpy()",
  "def f(x: torch.Tensor):\n    return x.astype(int) if isinstance(x, np.ndarray) else x",
  "def f(x: torch.Tensor):\n    return x.partition_numel()",
  `${LAYER}        self.blocks = nn.ModuleDict({"evals": nn.ReLU()})\n        self.anything()`,
  "def block(width, attend):\n    if attend:\n        nn.MultiheadAttention(width, 8)\nblock(36, False)",
  "keras.utils.get_custom_objects()['mine'] = f\nkeras.layers.Dense(1, activation='mine')",
  "keras.Sequential().parameters()",
  'for name, kind in [("float", float)]:\n    setattr(np, name, kind)\nnp.float(1)',
  'np.__dict__.setdefault("NaN", np.nan)\nnp.NaN',
  '{"1": lambda: np.NaN, "2": lambda: np.nan}[np.__version__[0]]',
  "def f(y):\n    try:\n        return np.trapezoid(y)\n    except AttributeError:\n        pass\n    return np.trapz(y)",
  "if False:\n    np.NaN",
  'if "no_cuda" in transformers.TrainingArguments.__dataclass_fields__:\n    transformers.TrainingArguments(no_cuda=True)',
  "def f(model: nn.Module):\n    return model.device",
  "from functools import partial\npartial(torch.linspace, 0, 1)",
  `${MODULE}    def on_validation_batch_end(self, outputs, batch, batch_idx, dataloader_idx): ...`,
  `${MODULE}    def on_train_batch_end(self, *args): ...\n    def setup(self, stage=None, more=1): ...`,
  `${MODULE}    def on_my_event(self, a, b): ...`,
  "torch.zeros(1, dtype=float).to('cuda:1')",
  "torch.load(path, encoding='latin1')",
  `${LAYER}        self.device = 'cpu'\nNet().device`,
  "state = torch.load(path)\nstate.items()",
];

test.each(CORRECT)("stays quiet on %s", async (code) => {
  expect(await alarmsIn(code)).toEqual([]);
});

/** Each has its numbers before the change, after it, and after the patch. */
test.each([
  ["W = 64\nH = #\nnn.MultiheadAttention(W, H)", 8, 9, 16],
  ["W = 64\nH = #\nnn.MultiheadAttention(W, H)", 8, 7, 4],
  ["nn.MultiheadAttention(8, #)", 8, 12, 8],
  ["nn.Conv2d(3, 64, 3, groups=#)", 1, 4, 1],
  ["W = #\nH = 2\nnn.GroupNorm(2 * H, W)", 16, 22, 24],
  ["nn.Dropout(#)", 0.1, 20, 0.1],
])("%s, edited from %s to %s, gets %s", async (template, before, after, mended) => {
  const text = (value: number): string => withImports(template.replace("#", `${value}`));
  const { findings = [] } = await verifyApis(await changeOf({ "a.py": text(before) }, { "a.py": text(after) }), {
    installed,
  });
  expect(findings.map(({ fix }) => fix !== undefined)).toEqual([true]);
  const result = patched(text(after), findings);
  expect(result).toBe(text(mended));
});

test("a size that the change wrote in several places is not put back in one", async () => {
  const text = (width: number): string =>
    withImports(`nn.Conv2d(8, ${width}, 1, groups=2 * 2)\nnn.BatchNorm2d(${width})`);
  const { findings = [] } = await verifyApis(await changeOf({ "a.py": text(8) }, { "a.py": text(10) }), { installed });
  expect(findings.map(({ fix }) => fix)).toEqual([undefined]);
});

test.each([
  ["numpy", "1.26.4", "np.trapezoid([1])", "np.trapz([1])"],
  ["numpy", "1.26.4", "np.bool(1)", "bool(1)"],
  ["numpy", "1.26.4", "np.long(1)", "int(1)"],
  ["torch", "2.1.2", "torch.amp.GradScaler()", "torch.cuda.amp.GradScaler()"],
  ["transformers", "4.40.2", "transformers.Trainer(processing_class=t)", "transformers.Trainer(tokenizer=t)"],
  [
    "transformers",
    "4.40.2",
    'transformers.TrainingArguments("a", eval_strategy="no")',
    'transformers.TrainingArguments("a", evaluation_strategy="no")',
  ],
])("under %s %s, %s becomes %s", async (library, release, broken, fixed) => {
  const change = await changeOf({}, { "a.py": withImports(broken) });
  const { findings = [] } = await verifyApis(change, { installed: new Map([[library, release]]) });
  expect(patched(withImports(broken), findings).split("\n").at(-2)).toBe(fixed);
});

test("a handler for another kind of error is no guard", async () => {
  expect(await alarmsIn("try:\n    np.NaN\nexcept KeyboardInterrupt:\n    pass")).toHaveLength(1);
  expect(await alarmsIn("if torch.cuda.is_available():\n    np.NaN")).toHaveLength(1);
});

test("a question about the program's own values is no guard", async () => {
  expect(await alarmsIn("def f(act):\n    if callable(act):\n        np.NaN")).toHaveLength(1);
  expect(await alarmsIn("def f(x):\n    if isinstance(x, np.ndarray):\n        np.NaN")).toHaveLength(1);
});

test("a patch imports the submodule that its package does not load", async () => {
  const code = "from torchvision import transforms\ntransforms.ToImage()";
  expect(patched(withImports(code), await alarmsIn(code))).toContain("import torchvision.transforms.v2\n");
});

test("follows the project's re-exports, and leaves its own modules alone", async () => {
  const layers = {
    "layers/__init__.py": "from .base import *\n",
    "layers/base.py": "from torch.nn import Linear as Dense\n",
  };
  expect(await alarmsIn("from layers import Dense\nDense(1, 2, use_bias=False)", layers)).toHaveLength(1);
  expect(await alarmsIn("optax.mine()", { "optax.py": "def mine(): ...\n" })).toEqual([]);
});

test("patches that share a line or need the same import leave a working file", async () => {
  const code = "a = F.flatten(np.ones(1, np.float), np.int(1))\nb = F.stack([a])\nc = np.math.factorial(3)";
  const findings = await alarmsIn(code);
  const fixed = patched(withImports(code), findings);
  expect(fixed).toContain(
    "a = torch.flatten(np.ones(1, float), int(1))\nb = torch.stack([a])\nc = math.factorial(3)\n",
  );
  expect(fixed.match(/^import (torch|math)$/gm)?.sort()).toEqual(["import math", "import torch"]);
});
