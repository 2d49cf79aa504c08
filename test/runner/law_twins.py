"""For each law, unlike models that keep it, each with a slip. One of them breaks it on purpose."""

from __future__ import annotations

import ast
from dataclasses import dataclass


@dataclass
class Twin:
    rule: str
    name: str
    build: str
    forward: str
    slip: tuple[str, str] | None  # none for a model that breaks the law on purpose
    takes: str = "x"
    inputs: str = "torch.randn(3, 8, 6)"
    more: str = ""

    def source(self, is_broken=False):
        def body(lines):
            return "".join(f"        {line}\n" for line in lines.split("\n"))

        text = (
            "import torch.nn.functional as F\n\n\nclass Net(nn.Module):\n    def __init__(self):\n"
            f"        super().__init__()\n{body(self.build)}\n    def forward(self, {self.takes}):\n"
            f"{body(self.forward)}{self.more}\n\ndef make():\n    return Net(), ({self.inputs},)\n"
        )
        if is_broken:
            assert self.slip[0] in text
        return text.replace(*self.slip) if is_broken else text


def renamed(source):
    """With names that say nothing, for each argument, variable, attribute and method that the model may choose."""
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    names = {node.arg for node in nodes if isinstance(node, ast.arg)} - {"self"}
    names |= {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    fields = [
        node for node in nodes if isinstance(node, ast.Attribute) and getattr(node.value, "id", "") in names | {"self"}
    ]
    methods = {node.name for node in tree.body[1].body} - {"__init__", "forward"}
    members = {node.attr for node in fields if node.value.id == "self"} - {"training", "register_buffer"} | methods
    new = {name: f"q{number}" for number, name in enumerate(sorted(names | members, reverse=True))}
    for node in nodes:
        if isinstance(node, ast.arg) and node.arg in names:
            node.arg = new[node.arg]
        elif isinstance(node, ast.Name) and node.id in names:
            node.id = new[node.id]
        elif node in fields and node.attr in (members if node.value.id == "self" else methods):
            node.attr = new[node.attr]
        elif isinstance(node, ast.FunctionDef) and node.name in methods:
            node.name = new[node.name]
        elif isinstance(node, ast.Constant) and node.value in members:
            node.value = new[node.value]
    return ast.unparse(tree)


TOKENS = "torch.randint(1, 20, (3, 8))"
IMAGES = "torch.randn(3, 2, 4, 4)"
MASKED = "torch.randn(3, 8, 6), torch.arange(8) < torch.tensor([[8], [7], [6]])"
LINEAR = "self.a = nn.Linear(6, 6)"
LANGUAGE = "self.a = nn.Embedding(20, 6)\nself.b = nn.Linear(6, 20)"
MEAN = 'self.register_buffer("mean", torch.zeros(6))'
CACHED = """h = self.a(x)
if cached:
    self.seen = h if self.seen is None else torch.cat([self.seen, h], 1)
keys = self.seen if cached else h
ago = torch.arange(keys.shape[1] - h.shape[1], keys.shape[1])[:, None] - torch.arange(keys.shape[1])
return F.scaled_dot_product_attention(h, keys, keys, attn_mask=(ago >= 0) & (ago < self.window))"""
OFFSET = """h = self.a(x) + self.table[start : start + x.shape[1]]
if start == 0:
    self.total = 0
h = self.total + h.cumsum(1)
self.total = h[:, -1:]
return h"""
PLACED = """h = self.a(x).cumsum(1)
if cache is not None:
    h = h + cache * (2 if positions is None else positions[..., None].sign())
return h, h[:, -1:]"""
TWO_PATHS = """h = self.a(x)
if self.fused:
    return F.scaled_dot_product_attention(h, h, h)
return (h @ h.mT / 6**0.5).softmax(-1) @ h"""
FILLS = """
    def fill(self):
        nn.init.normal_(self.a.weight)
        self.a.bias.data.zero_()
        self.gain.data[:] = 1


def start(model):
    model.to_empty(device="cpu")
    model.fill()
"""

# fmt: off
TWINS = [
    Twin("not-repeatable", "running mean", f"{LINEAR}\n{MEAN}",
         "if self.training:\n    self.mean.lerp_(x.mean((0, 1)), 0.1)\nreturn self.a(x - self.mean)",
         ("if self.training", "if len(x)")),
    Twin("not-repeatable", "normalised images", "self.a = nn.Conv2d(2, 6, 1)\n" + MEAN,
         "h = self.a(x)\nrate = 0.1 if self.training else 0\nself.mean.add_(rate * h.detach().mean())\n"
         "return h - self.mean[:, None, None]", ("0.1 if self.training else 0", "0.1"), inputs=IMAGES),
    Twin("not-repeatable", "clock", f"{LINEAR}\n{MEAN}", "self.mean += 1\nreturn self.a(x + self.mean)", None),

    Twin("batch-mixing", "gate", LINEAR, "h = self.a(x)\nreturn h * h.softmax(2)", ("softmax(2)", "softmax(0)")),
    Twin("batch-mixing", "centred images", "self.a = nn.Conv2d(2, 6, 1)",
         "h = self.a(x)\nreturn h - h.mean((2, 3), keepdim=True)", ("(2, 3)", "(0, 2, 3)"), inputs=IMAGES),
    Twin("batch-mixing", "graph", LINEAR, "h = self.a(x)\nreturn h.index_add(0, torch.arange(len(x)).roll(1), h)",
         None),

    Twin("future-leak", "attention", LANGUAGE,
         "h = self.a(x)\nreturn self.b(F.scaled_dot_product_attention(h, h, h, is_causal=True))",
         ("is_causal=True", "is_causal=False"), inputs=TOKENS),
    Twin("future-leak", "convolution", f"{LANGUAGE}\nself.c = nn.Conv1d(6, 6, 3)",
         "return self.b(self.c(F.pad(self.a(x).mT, (2, 0))).mT)", ("(2, 0)", "(1, 1)"), inputs=TOKENS),
    Twin("future-leak", "masked language model", LANGUAGE,
         "h = self.a(x)\nreturn self.b(F.scaled_dot_product_attention(h, h, h))", None, inputs=TOKENS),

    Twin("cache-mismatch", "cache past a window", f"{LINEAR}\nself.seen, self.window = None, 64", CACHED,
         ("keys = self.seen if", "keys = self.seen[:, -self.window :] if"), takes="x, cached=False"),
    Twin("cache-mismatch", "returned state", f"{LANGUAGE}\nself.c = nn.GRU(6, 6, batch_first=True)",
         "h, state = self.c(self.a(x), state)\nreturn self.b(h), state", ("self.b(h), state", "self.b(h), state / 2"),
         takes="x, state=None", inputs=TOKENS),
    Twin("cache-mismatch", "offset", f"{LINEAR}\nself.table = nn.Parameter(torch.zeros(16, 6))", OFFSET,
         ("[start : start + x", "[: x"), takes="x, start=0"),
    Twin("cache-mismatch", "cache that needs its positions", LINEAR, PLACED, None,
         takes="x, cache=None, positions=None"),
    Twin("cache-mismatch", "reader in both directions", "self.c = nn.GRU(6, 6, batch_first=True, bidirectional=True)",
         "return self.c(x, state)", None, takes="x, state=None"),

    Twin("padding-leak", "pooling", LINEAR, "return (self.a(x) * mask[..., None]).sum(1) / mask.sum(1, True)",
         ("(self.a(x) * mask[..., None])", "self.a(x)"), takes="x, mask", inputs=MASKED),
    Twin("padding-leak", "optional mask", f"{LANGUAGE}\nself.c = nn.MultiheadAttention(6, 2, batch_first=True)",
         "h = self.a(x)\nreturn self.c(h, h, h, key_padding_mask=None if mask is None else ~mask)[0]",
         ("~mask", "mask"), takes="x, mask=None", inputs=TOKENS),
    Twin("padding-leak", "lengths", LINEAR,
         "h = self.a(x).cumsum(1)\nreturn h[:, -1] if lengths is None else h[torch.arange(len(x)), lengths - 1]",
         ("lengths - 1", "lengths.max() - 1"), takes="x, labels=None, lengths=None"),
    Twin("padding-leak", "mask for the loss alone", LINEAR, "return self.a(x + x.mean(1, True)) * mask[..., None]",
         None, takes="x, mask", inputs=MASKED),

    Twin("paths-disagree", "fused attention", f"{LINEAR}\nself.fused = True", TWO_PATHS, (" / 6**0.5", "")),
    Twin("paths-disagree", "chunks", "self.a = nn.Conv2d(2, 6, 1)\nself.frugal = False",
         "if self.frugal:\n    return torch.cat([self.a(part) for part in x.chunk(2, 2)], 2)\nreturn self.a(x)",
         ("in x.chunk(2, 2)", "in x.chunk(2, 2)[::-1]"), inputs=IMAGES),
    Twin("paths-disagree", "norm first or last", f"{LINEAR}\nself.first = True",
         "if self.first:\n    return self.a(F.normalize(x, dim=2))\nreturn F.normalize(self.a(x), dim=2)", None),

    Twin("no-effect", "positions", f"{LINEAR}\nself.table = nn.Parameter(torch.zeros(16, 6))",
         "return self.a(x + self.table[: x.shape[1]]).relu().mean(1)", ("[: x.shape[1]]", "[x.shape[1]]")),
    Twin("no-effect", "time step", "self.a = nn.Conv2d(2, 2, 1)", "return self.a(x + t[:, None, None, None])",
         ("x + t[:, None, None, None]", "x"), takes="x, t", inputs=f"{IMAGES}, torch.rand(3)"),
    Twin("no-effect", "moving average", f"{LINEAR}\n{MEAN}",
         "if self.training:\n    self.mean.lerp_(x.mean((0, 1)), 0.1)\nreturn self.a(x - self.mean).cumsum(1)",
         ("lerp_", "lerp")),
    Twin("no-effect", "set of points", LINEAR, "return self.a(x).relu().amax(1)", None),

    Twin("softmax-axis", "products", LINEAR, "h = self.a(x)\nreturn (h @ x.mT).softmax(-1) @ h", ("(-1)", "(-2)")),
    Twin("softmax-axis", "einsum over pixels", "self.a = nn.Conv2d(2, 2, 1)",
         'h = self.a(x).flatten(2)\nw = torch.einsum("bci,bcj->bij", h, x.flatten(2)).softmax(2)\n'
         'return torch.einsum("bij,bcj->bci", w, h)', ("softmax(2)", "softmax(1)"), inputs=IMAGES),
    Twin("softmax-axis", "slots", LINEAR, "h = self.a(x)\nreturn (h[:, :2] @ x.mT).softmax(1) @ h", None),

    Twin("parameter-stuck", "low rank",
         f"{LINEAR}\nself.down = nn.Parameter(torch.randn(6, 2))\nself.up = nn.Parameter(torch.zeros(2, 6))",
         "return self.a(x) + x @ self.down @ self.up", ("torch.randn(6, 2)", "torch.zeros(6, 2)")),
    Twin("parameter-stuck", "gated branch",
         "self.gate = nn.Parameter(torch.zeros(1))\nself.kernel = nn.Parameter(torch.ones(2, 2, 1, 1))",
         "return x + self.gate * F.conv2d(x, self.kernel)", ("torch.ones", "torch.zeros"), inputs=IMAGES),

    Twin("uninitialised-parameter", "gain", f"{LINEAR}\nself.gain = nn.Parameter(torch.ones(6))",
         "return self.a(x) * self.gain", ("        self.gain.data[:] = 1\n", ""), more=FILLS),
    Twin("uninitialised-parameter", "bias", "self.a = nn.Conv2d(2, 2, 1)\nself.gain = nn.Parameter(torch.ones(1))",
         "return self.a(x) * self.gain", ("bias.data.zero_()", "bias.data.sum()"), inputs=IMAGES, more=FILLS),
    Twin("uninitialised-parameter", "filled by someone else",
         f"{LINEAR}\nself.b = nn.Linear(6, 6)\nself.gain = nn.Parameter(torch.ones(6))",
         "return self.b(self.a(x)) * self.gain", None, more=FILLS),
]
# fmt: on
