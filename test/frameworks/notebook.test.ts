import { expect, test } from "vitest";
import type { Finding } from "../../src/finding/finding.ts";
import { check } from "../support/command.ts";
import { notebookOf } from "../support/notebook.ts";
import { TestRepository } from "../support/repository.ts";
import { NET } from "../support/widened-layer.ts";
import { lineOf } from "./support.ts";

const USE = `import sys, torch
assert not {"jax", "keras", "tensorflow"} & set(sys.modules)
SmallNet()(torch.rand(4, 3, 32, 32)).sum().backward()
`;
const asScript = (model: string): string => `${model}\n${USE}`;
const asNotebook = (model: string): string =>
  notebookOf(
    ["%matplotlib inline\n!nvidia-smi", { cell_type: "markdown", metadata: {}, source: ["# Net"] }, model, USE],
    {
      outputs: ["64 * 8 * 8 features, précis\n"],
    },
  );

async function fix(path: string, save: (model: string) => string): Promise<{ findings: Finding[]; text: string }> {
  const repository = TestRepository.create({ [path]: save(NET.base) }, { [path]: save(NET.widened) });
  const { report } = await check(repository.root, ["--fix"]);
  return { findings: report.findings, text: repository.read(path) };
}

const gist = ({ rule, severity, message, cause, symptom, shapes }: Finding): unknown => ({
  ...{ rule, severity, message, cause: cause.source?.trim(), symptom: symptom?.source?.trim() },
  shapes: shapes?.map(({ name, before, after }) => [name, before, after]),
});

test("a PyTorch model saved as a notebook gets the finding and the repair of its script", async () => {
  const [script, notebook] = [await fix("net.py", asScript), await fix("net.ipynb", asNotebook)];

  expect(script.findings).toMatchObject([{ rule: "shape-mismatch", cause: { line: 12 } }]);
  expect(notebook.findings.map(gist)).toEqual(script.findings.map(gist));
  expect(notebook.findings[0]?.cause).toMatchObject({
    line: lineOf(asNotebook(NET.widened), "self.conv2 ="),
    cell: { index: 3, line: 12 },
  });
  expect(script.text).toBe(asScript(NET.mended));
  expect(notebook.text).toBe(asNotebook(NET.mended));
});
