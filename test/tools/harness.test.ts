import { expect, test } from "vitest";
import { loadSettings } from "../../src/config/load-settings.ts";
import { edited, net, reviewOf, verdictsIn } from "../support/models.ts";

/** Nothing but its harness can build it: the spec is checked. */
const NET = net(
  'assert spec.token() == "secret"\nself.a = nn.Linear(spec.width, 8)\nself.b = nn.Linear(8, 2)',
  "return self.b(self.a(x)) * scale",
  { parameters: "spec", inputs: "x, scale" },
);
const harness = (module: string, result = 'Net(Spec()), {"x": torch.rand(5, 6), "scale": 2}'): string => `import torch
from ${module} import Net


class Spec:
    width = 6

    def token(self):
        return "secret"


def build():
    return ${result}
`;
const entry = (module: string, name = `checks/for_${module}.py:build`): string =>
  `[models."${module}.py:Net"]\nharness = "${name}"\n`;
const changed = edited(NET, ["* scale", "* scale + 0"]);

test("a harness runs on base and head, and its own faults are named", async () => {
  const results = { none: "None", swapped: "torch.rand(2), Net(Spec())", empty: "Net(Spec()), 3", raises: "{}['key']" };
  const modules = ["sound", "broken", "resized", "untouched", "unnamed", "lost", ...Object.keys(results)];
  const base = {
    ...Object.fromEntries(modules.map((name) => [`${name}.py`, NET])),
    ...Object.fromEntries(modules.slice(0, 5).map((name) => [`checks/for_${name}.py`, harness(name)])),
    ...Object.fromEntries(
      Object.entries(results).map(([name, result]) => [`checks/for_${name}.py`, harness(name, result)]),
    ),
    "dgr.toml": modules
      .map((name) => entry(name, name === "unnamed" ? "checks/for_unnamed.py:make" : undefined))
      .join(""),
  };
  const report = await reviewOf(base, {
    ...Object.fromEntries(["sound", ...modules.slice(4)].map((name) => [`${name}.py`, changed])),
    "broken.py": edited(NET, ["Linear(8, 2)", "Linear(9, 2)"]),
    "checks/for_resized.py": edited(harness("resized"), ["rand(5, 6)", "rand(7, 6)"]),
  });
  const model = (name: string) => report.models.find(({ path }) => path === `${name}.py`);

  expect(verdictsIn(report, "sound.py")).toEqual(["Net passed"]);
  expect(model("sound")?.harnesses?.[0]).toMatch(/\[5, 6\].* from checks\/for_sound.py:12/);
  expect(model("resized")?.harnesses?.[0]).toContain("[7, 6]");
  expect(verdictsIn(report, "broken.py")).toEqual(["error shape-mismatch: self.b = nn.Linear(9, 2)", "Net failed"]);
  expect(model("untouched")).toBeUndefined();
  expect(modules.slice(4).map((name) => model(name)?.reason)).toEqual([
    "its harness `checks/for_unnamed.py:make` is missing: checks/for_unnamed.py has no function `make`",
    "its harness `checks/for_lost.py:build` is missing: there is no file checks/for_lost.py in what is checked; is it staged?",
    "its harness `checks/for_none.py:build` must return `model, batch`, and returned None",
    "its harness `checks/for_swapped.py:build` must return `model, batch`, and the first is a `Tensor`, which is no model",
    "its harness `checks/for_empty.py:build` must return `model, batch`, and the second is a `int` with no tensor in it",
    "its harness `checks/for_raises.py:build` failed at checks/for_raises.py:13: KeyError: 'key'",
  ]);
});

test("a skipped model that TOML cannot describe gets a function that runs once it is adapted", async () => {
  const model = net(
    "self.encoder = encoder\nself.a = nn.Linear(cfg.width, 2)",
    "assert x.sum() < 0\nreturn self.a(x)",
    {
      parameters: "encoder: nn.Module, cfg",
    },
  );
  const reason = (await reviewOf({}, { "nets/net.py": model })).models[0]?.reason ?? "";
  const [, python = "", toml = ""] = /harness\.py:\n(.*)\nand name it in dgr\.toml:\n(.*)/s.exec(reason) ?? [];
  const adapted = edited(python, ["torch.rand(", "-torch.rand("]);
  const report = await reviewOf({}, { "nets/net.py": model, "checks/harness.py": adapted, "dgr.toml": toml });
  expect(verdictsIn(report, "nets/net.py")).toEqual(["Net passed"]);
});

test.each([
  ['harness = "checks/harness.py"', /harness`: expected a function in the repository/],
  ['harness = "../harness.py:build"', /harness`: expected a function in the repository/],
  ['harness = "harness.py:build"\nargs = {}', /takes the place of `args` and `inputs`/],
])("%s is refused", async (lines, message) => {
  await expect(loadSettings({ text: async () => `[models."net.py:Net"]\n${lines}` })).rejects.toThrow(message);
});
