import { verifyApis } from "../../src/api/verify.ts";
import type { Finding } from "../../src/finding/finding.ts";
import { applyEdits } from "../../src/source/edits.ts";
import { changeOf } from "../support/change.ts";
import { testInterpreter } from "../support/python.ts";

export const { packages: installed } = await testInterpreter();

const IMPORTS: Record<string, string> = {
  np: "import numpy as np",
  torch: "import torch",
  nn: "import torch.nn as nn",
  F: "import torch.nn.functional as F",
  torchvision: "import torchvision",
  transformers: "import transformers",
  pl: "import pytorch_lightning as pl",
  keras: "import keras",
  tf: "import tensorflow as tf",
  jax: "import jax",
  jnp: "import jax.numpy as jnp",
  flax: "import flax",
  optax: "import optax",
};

/** The code under the usual imports of the libraries that it names. */
export function withImports(code: string): string {
  const isUsed = (name: string): boolean =>
    new RegExp(`(?<![\\w.]|from |import )${name}\\.`).test(code) && !new RegExp(`import ${name}$`, "m").test(code);
  const used = Object.entries(IMPORTS).filter(([name]) => isUsed(name));
  return `${used.map(([, statement]) => `${statement}\n`).join("")}${code}\n`;
}

/** The errors and warnings in a new file, judged against the test interpreter's libraries. */
export async function alarmsIn(code: string, others: Record<string, string> = {}): Promise<Finding[]> {
  const { findings = [] } = await verifyApis(await changeOf(others, { "main.py": withImports(code) }), { installed });
  return findings.filter(({ severity }) => severity !== "note");
}

export function patched(text: string, findings: readonly Finding[]): string {
  const edits = new Map(findings.flatMap(({ fix }) => fix?.edits ?? []).map((edit) => [JSON.stringify(edit), edit]));
  return applyEdits(Buffer.from(text), [...edits.values()]).toString();
}
