/** What a review makes of the laws in a witness. test/runner/test_call_laws.py has each law's twins. */
import { expect, test } from "vitest";
import type { Report } from "../../src/finding/report.ts";
import { check } from "../support/command.ts";
import { edited } from "../support/models.ts";
import { TestRepository } from "../support/repository.ts";
import { lineOf } from "./project.ts";

const alarms = ({ findings }: Report): string[] =>
  findings
    .flatMap(({ severity, rule, cause }) => (severity === "note" ? [] : `${rule} ${cause.path}:${cause.line}`))
    .sort();

const KERAS = `import keras
from keras import layers


def build():
    x = keras.Input((16, 3))
    return keras.Model(x, layers.Conv1D(4, 3, padding="causal")(x))
`;

const POOLING = `import torch


def pooled(x, mask):
    return (x * mask.unsqueeze(-1)).sum(1)
`;
const pooling = (name: string, user = ""): string =>
  `${POOLING.replace("pooled", name).replace("    return", "    batch, length, width = x.shape\n    return")}${user}`;
const USER = "\n\ndef summary(x):\n    return agreed(x, x.sum(-1) > 0)\n";

test("a Keras model that now sees the future gets a witness, a cause and a patch", async () => {
  const head = edited(KERAS, ["causal", "same"]);
  const { report } = await check(TestRepository.create({ "net.py": KERAS }, { "net.py": head }).root, [
    "--time-budget",
    "600",
  ]);
  expect(alarms(report)).toEqual([`future-leak net.py:${lineOf(KERAS, "causal")}`]);
  expect(report.findings.find(({ rule }) => rule === "future-leak")).toMatchObject({
    severity: "warning",
    details: [expect.stringMatching(/^as it is/), expect.any(String), "the law `causal` held before this change"],
    witness: { before: "passes", patched: "passes" },
  });
});

test("a function that lost its mask is found, unless the mask was turned round or its caller changed with it", async () => {
  const lost = (text: string): string => edited(text, ["mask.unsqueeze(-1)", "mask.any()"]);
  const base = { "lost.py": pooling("pooled"), "turned.py": pooling("turned"), "agreed.py": pooling("agreed", USER) };
  const head = {
    "lost.py": lost(base["lost.py"]),
    "turned.py": edited(base["turned.py"], ["* mask", "* ~mask"]),
    "agreed.py": edited(lost(base["agreed.py"]), ["agreed(x, x.sum", "agreed(x.relu(), x.sum"]),
  };
  const { report } = await check(TestRepository.create(base, head).root, ["--time-budget", "600"]);
  expect(alarms(report)).toEqual([`padding-leak lost.py:${lineOf(base["lost.py"], "unsqueeze")}`]);
});
