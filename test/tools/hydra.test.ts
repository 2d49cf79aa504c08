import { beforeAll, expect, test } from "vitest";
import type { Report } from "../../src/finding/report.ts";
import { edited, net, reviewOf, verdictsIn } from "../support/models.ts";
import type { Files } from "../support/repository.ts";

const NET = net("self.layer = nn.Linear(input_size, hidden)", "return self.layer(x.flatten(1))", {
  parameters: "input_size, hidden",
});
const TRAIN = `import hydra
import torch


@hydra.main(version_base="1.3", config_path="configs", config_name="train.yaml")
def main(cfg):
    print(cfg.output, cfg.folder)
    model = hydra.utils.instantiate(cfg.model)
    model(torch.rand(4, 1, cfg.data.side, cfg.data.side)).sum().backward()


if __name__ == "__main__":
    main()
`;
const experiment = (lines: string): string => `# @package _global_\ndefaults:\n  - override /data: digits\n${lines}`;
const PROJECT = {
  "nets/dense.py": NET,
  "train.py": TRAIN,
  "configs/train.yaml": `defaults:
  - _self_
  - data: digits
  - model: dense
  - experiment: null
  - override hydra/job_logging: a_plugin_that_is_absent
output: \${hydra:runtime.output_dir}
folder: \${oc.env:A_VARIABLE_THAT_IS_UNSET}
`,
  "configs/data/digits.yaml": "side: 28\n",
  "configs/data/photos.yaml": "side: 32\n",
  "configs/model/dense.yaml": "_target_: nets.dense.Net\ninput_size: 784\nhidden: 16\n",
  "configs/experiment/wide.yaml": experiment("model:\n  hidden: 32\n"),
};

const WIDE = "configs/experiment/wide.yaml";
const CHANGES: Record<string, Files> = {
  resized: { [WIDE]: experiment("model:\n  hidden: 32\n  input_size: 1024\n") },
  sound: {
    [WIDE]: experiment("model:\n  hidden: 64\n"),
    "configs/model/large.yaml": "_target_: nets.dense.Net\ninput_size: 1024\nhidden: 16\n",
  },
  renamed: { "nets/dense.py": NET.replaceAll("input_size", "inputs") },
  misspelt: { [WIDE]: edited(PROJECT[WIDE], ["digits", "digit"]) },
};

/** One copy of the project for each change, so that one review does for all. */
function copies(filesOf: (folder: string) => Files): Files {
  const inFolder = (folder: string) =>
    Object.entries(filesOf(folder)).map(([path, text]) => [`${folder}/${path}`, text]);
  return Object.fromEntries(Object.keys(CHANGES).flatMap(inFolder));
}

let report: Report;
beforeAll(async () => {
  report = await reviewOf(
    copies(() => PROJECT),
    copies((folder) => CHANGES[folder] ?? {}),
  );
}, 300_000);

const faultsIn = (folder: string): string[] =>
  report.findings
    .filter(({ severity, cause }) => severity !== "note" && cause.path.startsWith(`${folder}/`))
    .map(({ severity, cause, message }) => `${severity} ${cause.path}:${cause.line} ${message}`);

test("a size in an experiment is the cause, though no default selects that file", () => {
  expect(faultsIn("resized")).toEqual([`error resized/${WIDE}:6 \`Net.layer\` expects 1024 features and now gets 784`]);
});

test("a sound experiment passes, and so does a new option that only fits other data", () => {
  expect(faultsIn("sound")).toEqual([]);
  expect(verdictsIn(report, "sound/nets/dense.py")).toContain("Net passed");
});

test("a model that only a `_target_` names is run by the script", () => {
  expect(faultsIn("renamed")).toEqual([expect.stringMatching(/^error .*input_size/)]);
});

test("a defaults list that no longer composes is an error", () => {
  expect(faultsIn("misspelt")).toEqual([
    expect.stringMatching(/^error misspelt\/configs\/experiment\/wide.yaml:3 .*data\/digit/),
  ]);
});
