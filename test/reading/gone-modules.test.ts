import { expect, test } from "vitest";
import { check } from "../support/command.ts";
import { type Files, TestRepository } from "../support/repository.ts";
import { net, read, torchFile } from "./support.ts";

const NET = net("self.a = nn.Linear(8, 4)", "return self.a(x)");
const BASE = { "net.py": NET, "train.py": "from net import Net\n" };

async function findingsOf(base: Files, staged: Files) {
  const { status, report } = await check(TestRepository.create(base, staged).root, ["--no-trace"]);
  return [status, ...report.findings.map(({ message, cause, fix }) => [cause.path, message, fix?.edits[0]?.after[0]])];
}

test("a renamed module that a script still imports is an error, with the new name as its patch", async () => {
  expect(await findingsOf(BASE, { "net.py": null, "model.py": NET })).toEqual([
    1,
    ["train.py", "net.py is now model.py, and is still imported", "from model import Net"],
  ]);
});

test("so is a deleted one, unless the interpreter has a library of that name", async () => {
  const base = { ...BASE, "yaml.py": "def safe_load(text): ...\n", "load.py": torchFile("from yaml import safe_load") };
  expect(await findingsOf(base, { "net.py": null, "yaml.py": null })).toEqual([
    1,
    ["train.py", "net.py is gone, and is still imported", undefined],
  ]);
});

const MOVED = { "net.py": null, "zoo/net.py": NET };
const PACKAGE = { "models/__init__.py": "", "models/net.py": NET, "train.py": "from models.net import Net\n" };

test.each<[string, Files, Files, unknown[]]>([
  ["moved into a folder", BASE, MOVED, [1, ["train.py", "net.py is now zoo/net.py, and is still imported", undefined]]],
  [
    "imported whole",
    { ...BASE, "train.py": "import net\nmodel = net.Net\n" },
    { "net.py": null, "model.py": NET },
    [1, ["train.py", expect.any(String), "import model as net"]],
  ],
  [
    "in a renamed package",
    PACKAGE,
    { "models/__init__.py": null, "models/net.py": null, "nets/__init__.py": "", "nets/net.py": NET },
    [1, ["train.py", "models/net.py is now nets/net.py, and is still imported", undefined]],
  ],
  [
    "moved to a folder that is put on the path",
    { ...BASE, "paths.py": "import sys\nsys.path.append('zoo')\n" },
    MOVED,
    [0],
  ],
  ["moved along with the launch script", BASE, { ...MOVED, "run.sh": "PYTHONPATH=zoo python train.py\n" }, [0]],
  ["turned into a requirement", BASE, { "net.py": null, "requirements.txt": "net==1.0\n" }, [0]],
  ["no longer tracked", BASE, { "net.py": null, ".gitignore": "net.py\n" }, [0]],
  [
    "renamed so as not to hide a library",
    { "random.py": NET, "train.py": torchFile("import random\npick = random.choice") },
    { "random.py": null, "draws.py": NET },
    [0],
  ],
])("a module that is %s", async (_, base, staged, expected) => {
  expect(await findingsOf(base, staged)).toEqual(expected);
});

test("with no interpreter to ask, a deleted module may be installed, so it is a warning", async () => {
  expect(await read(BASE, { "net.py": null })).toEqual(["warning undefined-name train.py:1"]);
});
