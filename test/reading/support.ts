import type { Finding } from "../../src/finding/finding.ts";
import { readCode } from "../../src/reading/read.ts";
import { changeOf } from "../support/change.ts";
import type { Files } from "../support/repository.ts";

/** Code under a first line that imports torch. */
export const torchFile = (code: string): string => `import torch; from torch import nn\n${code}\n`;

/** A module whose constructor's body is on line 4, and whose `forward`'s is on line 6. */
export const net = (init: string, forward: string, more = ""): string =>
  torchFile(`class Net(nn.Module):
    def __init__(self, size=4):
        super().__init__(); ${init}
    def forward(self, x):
        ${forward}
${more}`);

export async function findingsIn(base: Files, edited: Files): Promise<Finding[]> {
  return (await readCode(await changeOf(base, edited))).findings ?? [];
}

/** Each finding as "severity rule cause", then "> symptom", then "= " and the last line of its patch. */
export async function read(base: Files, edited: Files): Promise<string[]> {
  return (await findingsIn(base, edited)).map(({ severity, rule, cause, symptom, fix }) => {
    const patch = fix ? ` = ${fix.edits.at(-1)?.after.at(-1)?.trim()}` : "";
    return `${severity} ${rule} ${cause.path}:${cause.line}${symptom ? ` > ${symptom.path}:${symptom.line}` : ""}${patch}`;
  });
}

export const readNew = (code: string, others: Files = {}): Promise<string[]> => read(others, { "m.py": code });
export const readEdit = (before: string, from: string, to: string, others: Files = {}): Promise<string[]> =>
  read({ ...others, "m.py": before }, { "m.py": before.replace(from, to) });
