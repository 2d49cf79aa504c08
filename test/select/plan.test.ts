import { expect, it } from "vitest";
import { planFor } from "../../src/select/plan.ts";
import { changeOf } from "../support/change.ts";
import { edited, net } from "../support/models.ts";
import type { Files } from "../support/repository.ts";

const block = net("self.layer = nn.Linear(WIDTH, WIDTH)", "return self.layer(x)").replace("Net", "Block");
const REPOSITORY = {
  "src/pkg/__init__.py": "from .blocks import *\n",
  "src/pkg/sizes.py": "WIDTH = 8\nUNUSED = 1\n",
  "src/pkg/blocks.py": `from .sizes import WIDTH\n${block}`,
  "src/pkg/net.py": `from pkg import Block as Unit\n${net("self.unit = Unit()", "return self.unit(x)")}\n\ndef small():\n    return Net()\n`,
  "src/pkg/other.py": net("self.layer = nn.Linear(2, 2)", "return self.layer(x)"),
  "tests/test_net.py":
    "import pytest\nfrom pkg.net import small\n\ndef test_runs():\n    small()\n\ndef test_refuses():\n    with pytest.raises(TypeError):\n        small()()\n",
  "train.py":
    'import yaml\nfrom pkg.other import Net\n\nif __name__ == "__main__":\n    Net(**yaml.safe_load(open("conf/run.yaml")))\n',
  "conf/run.yaml": "depth: 2\n",
  "tools/count.py": "print(1)\n",
};

async function targetsFor(files: Files): Promise<string[]> {
  const { targets } = await planFor(await changeOf(REPOSITORY, files), []);
  return targets.map(({ kind, path, name }) => `${kind} ${path}${kind === "script" ? "" : `:${name}`}`);
}

it("follows a constant through re-exports and aliases, best evidence first", async () => {
  expect(await targetsFor({ "src/pkg/sizes.py": edited(REPOSITORY["src/pkg/sizes.py"], ["8", "9"]) })).toEqual([
    "test tests/test_net.py:test_runs",
    "factory src/pkg/net.py:small",
    "class src/pkg/net.py:Net",
    "class src/pkg/blocks.py:Block",
  ]);
});

it("selects the script that reads a changed configuration file", async () => {
  expect(await targetsFor({ "conf/run.yaml": "depth: 3\n" })).toEqual(["script train.py"]);
});

it("takes a file that is named like a test for a script, if it has a command line", async () => {
  const code = "from pkg.other import Net\n\nNet()\n";
  const options = "import argparse\nargparse.ArgumentParser().parse_args()\n";
  expect(await targetsFor({ "add_test.py": options + code })).toEqual(["script add_test.py"]);
  expect(await targetsFor({ "add_test.py": code })).toEqual([]);
});

it("selects the users of a definition that was removed", async () => {
  expect(await targetsFor({ "src/pkg/sizes.py": "UNUSED = 1\n" })).toContain("class src/pkg/blocks.py:Block");
});

it("follows a fixture, and not a local variable that only shares a name", async () => {
  const tests =
    "import pytest\nfrom pkg.net import small\n\n@pytest.fixture\ndef model():\n    return small()\n\ndef test_given(model):\n    model\n\ndef test_other():\n    small = 1\n    small\n";
  const base = { ...REPOSITORY, "tests/test_net.py": tests };
  const { targets } = await planFor(await changeOf(base, { "src/pkg/sizes.py": "WIDTH = 9\nUNUSED = 1\n" }), []);
  expect(targets.filter(({ kind }) => kind === "test").map(({ name }) => name)).toEqual(["test_given"]);
});

it.each([
  ["a constant that no model uses", { "src/pkg/sizes.py": "WIDTH = 8\nUNUSED = 2\n" }],
  ["a script without models", { "tools/count.py": "print(2)\n" }],
])("selects nothing for %s", async (_, files) => {
  expect(await targetsFor(files)).toEqual([]);
});
