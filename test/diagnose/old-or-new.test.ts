/** What is held against a change, where the run itself is odd: it refuses, it words errors anew, or its device is lost. */
import { expect, test } from "vitest";
import { check } from "../support/command.ts";
import { calledWith, edited, net, verdictsIn } from "../support/models.ts";
import { TestRepository } from "../support/repository.ts";

const LAYERS = "self.a = nn.Linear(8, 16)\nself.b = nn.Linear(16, 4)";
const NET = net(LAYERS, "return self.b(self.a(x).relu())");
const leading = (statement: string): string => edited(NET, ["return self.b", `${statement}\n        return self.b`]);
const HEIR = "\n\nclass Heir(Net):\n    def forward(self, x):\n        return self.a(x)\n";
const touched = (text: string): [string, string] => [text, edited(text, [".relu()", ".tanh()"])];
const failing = (message: string): [string, string] =>
  touched(`import tempfile\n${leading(`raise ValueError(${message})`)}${calledWith("torch.rand(2, 8)")}`);

/** As after a device-side assert, no tensor can be copied once it has failed. */
const LOOK_UP = `

def fail(*_):
    raise RuntimeError("CUDA error: device-side assert triggered")


def look_up(x, fails):
    if fails:
        torch.Tensor.clone = fail
        fail()
    return x
`;
const BUFFERED = net(
  `${LAYERS}\nself.register_buffer("shift", torch.ones(8))`,
  "return self.b(self.a(x + self.shift).relu())",
);
/** Its first call passes, and the one for the behaviour diff fails. */
const SCORING = `${BUFFERED}\n    def score(self, x):\n        return self(look_up(x.float(), next(CALLS))).exp()\n${LOOK_UP}\n\nCALLS = iter(range(99))\n`;
/** Only the weights of the behaviour diff are so large. */
const IN_A_PROBE = "look_up(x, self.a.weight.abs().max() > 0.5) + self";

const CHANGES: Record<string, [string, string]> = {
  assert_false: [NET, leading("assert False")],
  not_implemented: [NET, leading("raise NotImplementedError")],
  emptied: [NET, edited(NET, ["return self.b(self.a(x).relu())", "raise NotImplementedError"])],
  assert_zero: [NET, leading('with torch.no_grad():\n            assert 0, "to do"')],
  real_check: [NET, leading("assert x.sum() < -1000")],
  made_abstract: [NET + HEIR, edited(NET, ["return self.b(self.a(x).relu())", "raise NotImplementedError"]) + HEIR],
  address: failing("object()"),
  temporary_name: failing("tempfile.mktemp()"),
  other_failure: [failing("object()")[0], edited(failing("object()")[1], ["raise ", 'int("a")\n        raise '])],
  spoilt_in_a_probe: touched(edited(BUFFERED, ["x + self", IN_A_PROBE]) + LOOK_UP),
  spoilt_in_a_method: [SCORING, edited(SCORING, [".exp()", ".sin()"])],
};

let outcome: ReturnType<typeof check> | undefined;
async function verdictsOn(name: string): Promise<string[]> {
  const files = (side: 0 | 1) =>
    Object.fromEntries(Object.entries(CHANGES).map(([file, sides]) => [`${file}.py`, sides[side]]));
  outcome ??= check(TestRepository.create(files(0), files(1)).root);
  return verdictsIn((await outcome).report, `${name}.py`);
}

test.each([
  ["assert_false", ["error runtime-error: assert False", "Net failed"]],
  ["not_implemented", ["error runtime-error: raise NotImplementedError", "Net failed"]],
  ["emptied", ["error runtime-error: raise NotImplementedError", "Net failed"]],
  ["assert_zero", [expect.stringMatching(/^error runtime-error/), "Net failed"]],
  ["real_check", ["Net skipped"]],
  ["made_abstract", expect.toSatisfy((all: string[]) => all.toSorted().join() === "Heir passed,Net skipped")],
])("a model that ran before and now never does is an error: %s", async (name, expected) => {
  expect(await verdictsOn(name)).toEqual(expected);
});

test.each([
  ["address", "note"],
  ["temporary_name", "note"],
  ["other_failure", "error"],
])("an old failure stays old though its message differs: %s", async (name, severity) => {
  expect(await verdictsOn(name)).toEqual([expect.stringContaining(`${severity} runtime-error`), "Net failed"]);
});

test.each(["spoilt_in_a_probe", "spoilt_in_a_method"])("a lost device keeps what was shown: %s", async (name) => {
  expect(await verdictsOn(name)).toEqual(["Net passed"]);
});
