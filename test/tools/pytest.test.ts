import { expect, test } from "vitest";
import { edited, net, reviewOf, verdictsIn } from "../support/models.ts";

const NET = net("self.a = nn.Linear(width, 8)\nself.b = nn.Linear(8, 2)", "return self.b(self.a(x))", {
  parameters: "width",
});

test("a test that gets its model from a conftest file is selected, and shows the fault", async () => {
  const modules = ["sound", "broken"];
  const files = modules.flatMap((name) => [
    [`${name}.py`, NET],
    [
      `tests/${name}_checks/conftest.py`,
      `import pytest\nfrom ${name} import Net\n\n\n@pytest.fixture(params=[6, 10])\ndef parts(request):\n    yield {"net": Net(request.param), "width": request.param}\n`,
    ],
    [
      `tests/${name}_checks/test_${name}.py`,
      `import torch\n\n\ndef test_runs(parts):\n    parts["net"](torch.rand(4, parts["width"]))\n`,
    ],
  ]);
  const report = await reviewOf(Object.fromEntries(files), {
    "sound.py": edited(NET, ["Linear(8, 2)", "Linear(8, 2, bias=True)"]),
    "broken.py": edited(NET, ["Linear(width, 8)", "Linear(6, 8)"]),
  });
  expect(verdictsIn(report, "sound.py")).toEqual(["Net passed"]);
  expect(verdictsIn(report, "broken.py")).toEqual(["error shape-mismatch: self.a = nn.Linear(6, 8)", "Net failed"]);
});
