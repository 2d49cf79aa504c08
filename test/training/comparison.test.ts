import { expect, test } from "vitest";
import type { Finding } from "../../src/finding/finding.ts";
import { check, dgrHook } from "../support/command.ts";
import { testPython } from "../support/python.ts";
import { TestRepository } from "../support/repository.ts";
import { model, REGRESSION, REGRESSOR, script, TWO_LAYERS } from "./changes.ts";

const inFile = (findings: readonly Finding[], path: string): Finding[] =>
  findings.filter(({ cause }) => cause.path === path);
const alarms = (findings: readonly Finding[]): string[] =>
  findings.filter(({ severity }) => severity !== "note").map(({ cause, rule }) => `${cause.path} ${rule}`);

test("notes say what a change did, and a fault that base had is not this change's", async () => {
  const leaky = TWO_LAYERS.replace("self.head(x)", "self.head(F.dropout(x, 0.5))");
  const repository = TestRepository.create(
    { "wider.py": TWO_LAYERS, "same.py": TWO_LAYERS, "other.py": TWO_LAYERS, "old_fault.py": leaky },
    {
      "wider.py": TWO_LAYERS.replaceAll("6", "12"),
      "same.py": TWO_LAYERS.replace("self.head(x)", "x @ self.head.weight.T + self.head.bias"),
      "other.py": TWO_LAYERS.replace("self.head(x)", "self.head(x.tanh())"),
      "old_fault.py": leaky.replace("0.5", "0.4"),
      "new_fault.py": leaky,
    },
  );
  const { findings } = (await check(repository.root)).report;
  expect(alarms(findings)).toEqual(["new_fault.py dropout-in-eval"]);
  const [effects, checkpoint] = inFile(findings, "wider.py").sort((a, b) => b.rule.localeCompare(a.rule));
  expect(effects?.message).toMatch(/parameters 62 -> 122 \(\+97%\); FLOPs 324 -> 648 \(\+100%\); activation memory/);
  expect(checkpoint?.details).toEqual(["reshaped: `body.weight`, `body.bias`, `head.weight`"]);
  expect(inFile(findings, "same.py")[0]?.message).toContain("are equal to base's");
  expect(inFile(findings, "other.py")[0]?.message).toContain("differ from base's");
});

test("the step runs on made-up batches when the data is absent, and no guess becomes a finding", async () => {
  const absent = 'data = torch.utils.data.DataLoader(torch.load("absent.pt"))';
  const classifier = script(TWO_LAYERS, undefined, absent);
  const regressor = script(REGRESSOR, REGRESSION, absent);
  const column = regressor.replace(".squeeze(-1)", "");
  const ownLoss = model(
    "self.head = nn.Linear(7, 2)",
    "x = self.head(x)\nreturn x if labels is None else F.cross_entropy(x, labels)",
  ).replace("self, x", "self, x, labels=None");
  const withStep = `${TWO_LAYERS}
    def training_step(self, batch, index):
        x, y = batch
        return F.nll_loss(self(x).log_softmax(1), y)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)
`;
  const repository = TestRepository.create(
    { "uncleared.py": classifier, "pair.py": classifier, "own_loss.py": ownLoss, "step.py": withStep },
    {
      "uncleared.py": classifier.replace("optimizer.zero_grad()", "print(loss)"),
      "pair.py": classifier.replace("return self.head(x)", "return self.head(x), x"),
      "own_loss.py": ownLoss.replace("self.head(x)", "self.head(x).softmax(1)"),
      "step.py": withStep.replace(".log_softmax(1)", ""),
    },
  );
  expect(alarms((await check(repository.root)).report.findings).sort()).toEqual([
    "own_loss.py wrong-loss-input",
    "pair.py training-step-fails",
    "step.py wrong-loss-input",
    "uncleared.py gradients-not-cleared",
  ]);

  const regression = TestRepository.create({ "train.py": regressor }, { "train.py": column });
  expect(alarms((await check(regression.root)).report.findings)).toEqual(["train.py loss-broadcast"]);
  regression.stage({ "train.py": column.replace("y.float()", "y.float().unsqueeze(1)") });
  const { report } = await check(regression.root);
  expect(alarms(report.findings)).toEqual([]);
  // A script that did not get as far as its loss would stand among the skipped checks.
  expect(report).toMatchObject({
    models: [{ name: "Net", status: "passed", harnesses: [expect.stringContaining("built by train.py")] }],
    unreached: [],
    skipped: [],
  });
});

test("absent NumPy files are made up, so that the project's own data code makes the batches", async () => {
  const reading = [
    'table = np.loadtxt("absent.csv", dtype=np.float32)',
    "data = [(torch.from_numpy(rows[:, :-1]), torch.from_numpy(rows[:, -1])) for rows in np.split(table, 4)]",
  ].join("\n");
  const base = `import numpy as np\n${script(REGRESSOR, REGRESSION, reading)}`;
  const repository = TestRepository.create(
    { "double.py": base, "column.py": base, "both.py": base, "wider.py": base },
    {
      "double.py": base.replace(", dtype=np.float32", ""),
      "column.py": base.replace("rows[:, -1]", "rows[:, -1:]"),
      "both.py": base.replace("rows[:, -1]", "rows[:, -1:]").replace(".squeeze(-1)", ""),
      "wider.py": base.replace("rows[:, :-1]", "rows[:, 5:-1]"),
    },
  );
  expect(alarms((await check(repository.root)).report.findings).sort()).toEqual([
    "column.py loss-broadcast",
    "double.py training-step-fails",
  ]);
});

test("--device cuda without a GPU is exit 2", async () => {
  const { root } = TestRepository.create({ "net.py": TWO_LAYERS }, { "net.py": TWO_LAYERS.replaceAll("6", "8") });
  const outcome = await dgrHook(root, ["--python", testPython, "--device", "cuda"], { CUDA_VISIBLE_DEVICES: "" });
  expect(outcome.status).toBe(2);
  expect(outcome.stderr).toContain("--device cuda needs a GPU");
});
