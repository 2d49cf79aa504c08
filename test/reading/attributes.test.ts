import { expect, test } from "vitest";
import { net, read, readEdit, readNew, torchFile } from "./support.ts";

const READS = "return x * self.scale";

test("an attribute that nothing sets is an error, with a patch for a slip", async () => {
  expect(await readNew(net("pass", READS))).toEqual(["error missing-attribute m.py:6"]);
  expect(await readNew(net("self.scales = 1", READS))).toEqual([
    "error missing-attribute m.py:6 = return x * self.scales",
  ]);
  expect(await readNew(net("self.add_module(f'layer{size}', nn.ReLU())", READS))).toHaveLength(1);
});

test.each([
  ["self.scale = 2", ""],
  ["self.register_buffer('scale', torch.ones(1))", ""],
  ["self.register_parameter(name='scale', param=None)", ""],
  ["self.add_module(f'sc{size}', nn.ReLU())", ""],
  ["setattr(self, size, 1)", ""],
  ["self.__dict__.update(size)", ""],
  ["configure(self)", "from elsewhere import configure"],
  ["pass", "    def __getattr__(self, name): ..."],
  ["pass", "    scale: float"],
  ["pass", "    def ready(self): return hasattr(self, 'scale')"],
  ["pass", "class Scaled(Net):\n    scale = 2"],
  ["pass", "model = Net()\nmodel.scale = 2"],
  ["pass", "def prepare(module): module.register_buffer('scale', None)"],
])("an attribute is set by: %s %s", async (init, more) => {
  expect(await readNew(net(init, READS, more))).toEqual([]);
});

test("other files and libraries set attributes too", async () => {
  const code = net("pass", READS);
  expect(await readNew(code, { "t.py": "def tune(model): model.scale = 2\n" })).toEqual([]);
  expect(await readNew(code, { "t.py": "from m import Net as N\nclass S(N):\n    scale = 2\n" })).toEqual([]);
  expect(await readNew(code, { "t.py": "class Other:\n    def f(self): self.scale = 2\n" })).toHaveLength(1);
  expect(await readNew(net("pass", "return self.training, self._modules"))).toEqual([]);
  const flax =
    "import flax.linen as nn\nclass A(nn.Module):\n    size: int\n    def __call__(self): return self.size, self.name";
  expect(await readNew(`${flax}\n`)).toEqual([]);
  expect(await readNew(`${flax}, self.depth\n`)).toHaveLength(1);
  const lit =
    "import lightning as L\nclass A(L.LightningModule):\n    def __init__(self, lr): self.save_hyperparameters()\n    def f(self): return self.";
  expect(await readNew(`${lit}hparams.lr\n`)).toEqual([]);
  expect(await readNew(`${lit}lr\n`)).toHaveLength(1);
});

test("a library may add members to an object that it is given", async () => {
  const script = (line: string): string => net("pass", "return x", `model = Net()\n${line}\nmodel.unshard()`);
  expect(await readNew(script("torch.distributed.fsdp.fully_shard(model)"))).toEqual([]);
  expect(await readNew(script("print(model)"))).toEqual(["error missing-attribute m.py:9"]);
});

test("an unknown base may set anything, but not a parameter that it never got", async () => {
  const withBase = (code: string) => readNew(`from helpers import Module\n${code.replace("nn.Module", "Module")}`);
  expect(await withBase(net("pass", READS))).toEqual([]);
  expect(await withBase(net("self.keep(size)", "return self.size"))).toEqual([]);
  expect(await withBase(net("pass", "return self.size"))).toEqual([
    "error missing-attribute m.py:7 = self.size = size",
  ]);
});

test("the line that stopped setting an attribute is the cause", async () => {
  const before = net("self.register_buffer('scale', torch.ones(1))", READS);
  const found = "error missing-attribute m.py:4 > m.py:6";
  expect(await readEdit(before, "'scale'", "'gain'")).toEqual([`${found} = return x * self.gain`]);
  // What replaced it is spelt alike, and is another thing.
  expect(await readEdit(before, "'scale', torch.ones(1)", "'scales', torch.ones(2)")).toEqual([found]);
  const user = { "t.py": "from m import Net\nprint(Net().to('cpu').scale)\n" };
  expect(await readEdit(net("self.scale = 1", "return x"), "self.scale = 1", "pass", user)).toEqual([
    "error missing-attribute m.py:4 > t.py:2",
  ]);
});

test("an annotation counts only for a field that the change removed", async () => {
  const config =
    "from dataclasses import dataclass\n@dataclass\nclass Config:\n    depth: int = 1\n    width: int = 2\n";
  const user = (field: string) => torchFile(`from m import Config\ndef f(config: Config): return config.${field}`);
  expect(await read({ "m.py": config }, { "t.py": user("extra") })).toEqual([]);
  expect(await readEdit(config, "    width: int = 2\n", "", { "t.py": user("width") })).toEqual([
    "error missing-attribute m.py:4 > t.py:3",
  ]);
});
