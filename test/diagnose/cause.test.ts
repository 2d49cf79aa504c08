import { beforeAll, expect, it } from "vitest";
import type { Report } from "../../src/finding/report.ts";
import { edited, net, patchIn, reviewOf, verdictsIn } from "../support/models.ts";

const user = `from sizes import WIDTH\n${net("self.first = nn.Linear(6, WIDTH)\nself.last = nn.Linear(12, 5)", "return self.last(self.first(x))")}`;
const twoHalves = net(
  `self.a = nn.Linear(6, 12)
   self.b = nn.Linear(12, 20)
   self.act = nn.ReLU()
   self.c = nn.Linear(20, 30)
   self.d = nn.Linear(30, 5)`,
  "return self.d(self.c(self.act(self.b(self.a(x)))))",
);
const flagged = net(
  `self.first = nn.Linear(6, 12)
   self.extra = nn.Linear(12, 12) if deep else None
   self.last = nn.Linear(12, 5)`,
  "x = self.first(x)\nif self.extra is not None: x = self.extra(x)\nreturn self.last(x)",
  { parameters: "deep=False" },
).replace(": x = self.extra", ":\n            x = self.extra");
const configured = `${net("self.first = nn.Linear(6, hidden)\nself.last = nn.Linear(head_in, 5)", "return self.last(self.first(x))", { parameters: "hidden, head_in" })}

if __name__ == "__main__":
    import yaml

    Net(**yaml.safe_load(open("conf/model.yaml"))["model"])(torch.rand(4, 6))
`;
const yaml = "model:\n  hidden: 12  # units\n  head_in: 12\n";

let report: Report;
beforeAll(async () => {
  report = await reviewOf(
    {
      "sizes.py": "WIDTH = 12\n",
      "one.py": user,
      "two.py": user,
      "halves.py": twoHalves,
      "flagged.py": flagged,
      "configured.py": configured,
      "conf/model.yaml": yaml,
    },
    {
      "sizes.py": "WIDTH = 16\n",
      "halves.py": edited(twoHalves, ["(6, 12)", "(6, 14)"], ["(20, 30)", "(20, 36)"]),
      "flagged.py": edited(flagged, ["self.extra(x)", "torch.cat([x, self.extra(x)], dim=1)"]),
      "conf/model.yaml": edited(yaml, ["hidden: 12", "hidden: 18"]),
    },
  );
});

it("gives one finding, in the other file, for a constant that breaks two models", () => {
  expect(verdictsIn(report, "sizes.py")).toEqual(["error shape-mismatch: WIDTH = 16"]);
  const finding = report.findings.find(({ cause }) => cause.path === "sizes.py");
  expect(finding?.message).toBe("`Net.last` expects 12 features and now gets 16");
  expect(finding?.symptom?.source?.trim()).toBe("return self.last(self.first(x))");
  expect(finding?.fix?.edits.map(({ path, after }) => `${path}: ${after[0]?.trim()}`)).toEqual([
    "one.py: self.last = nn.Linear(WIDTH, 5)",
    "two.py: self.last = nn.Linear(WIDTH, 5)",
  ]);
});

it("gives two findings for two independent bugs in one model", () => {
  expect(verdictsIn(report, "halves.py")).toEqual([
    "error shape-mismatch: self.a = nn.Linear(6, 14)",
    "error shape-mismatch: self.c = nn.Linear(20, 36)",
    "Net failed",
  ]);
  expect(patchIn(report, "halves.py")).toEqual(["self.b = nn.Linear(14, 20)", "self.d = nn.Linear(36, 5)"]);
});

it("flips a flag to run the changed line, and mends only what the flag changes", () => {
  expect(verdictsIn(report, "flagged.py")[0]).toBe("error shape-mismatch: x = torch.cat([x, self.extra(x)], dim=1)");
  expect(patchIn(report, "flagged.py")).toEqual(["self.last = nn.Linear(24 if deep else 12, 5)"]);
});

it("follows a size into a configuration file, and mends it there", () => {
  expect(verdictsIn(report, "conf/model.yaml")).toEqual(["error shape-mismatch: hidden: 18  # units"]);
  expect(patchIn(report, "conf/model.yaml")).toEqual(["head_in: 18"]);
});
