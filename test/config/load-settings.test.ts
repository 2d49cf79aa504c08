import { readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { parse } from "smol-toml";
import { expect, test } from "vitest";
import { memoryTree } from "../../src/change/file-tree.ts";
import { loadSettings } from "../../src/config/load-settings.ts";
import { scopeOf } from "../../src/config/scope.ts";
import { DEFAULT_SETTINGS } from "../../src/config/settings.ts";

const load = (files: Record<string, string | Buffer>) => loadSettings(memoryTree(files));
const manualExample = /```toml\n([^`]*)```/.exec(readFileSync("docs/configuration.md", "utf8"))?.[1] ?? "";

test("the manual's example is read, and fits the published schema", async () => {
  expect(await load({ "dgr.toml": manualExample })).toEqual({
    include: ["src", "train.py"],
    exclude: ["src/legacy", "*_pb2.py"],
    limits: { seconds: 120, memoryMb: 8192, hookSeconds: 20 },
    severity: { "output-changed": "off", "input-changed": "warning" },
    models: [
      {
        path: "src/net.py",
        name: "Tagger",
        args: { vocabulary: 10, hidden: [16, 16] },
        inputs: { tokens: { shape: [2, 3], dtype: "int64", high: 10 }, causal: { value: true } },
      },
    ],
  });
  const schema = JSON.parse(readFileSync("docs/dgr.schema.json", "utf8"));
  const fits = new Ajv({ validateFormats: false, strictTypes: false }).compile(schema);
  expect([fits(parse(manualExample)), fits({ limit: {} })]).toEqual([true, false]);
});

test.each([
  "[tool.dgr.limits]\nseconds = 5",
  "[tool]\ndgr.limits.seconds = 5",
  "[tool]\ndgr = { limits = { seconds = 5 } }",
  '["tool"."dgr"]\nlimits.seconds = 5',
  "\ufeff[tool.dgr]\r\nlimits.seconds = 5\r\n",
])("pyproject.toml may say %j", async (text) => {
  expect((await load({ "pyproject.toml": text })).limits).toEqual({ seconds: 5, memoryMb: 4096 });
});

test("dgr.toml wins, even saved as UTF-16, and a pyproject.toml that is not about us is not judged", async () => {
  const own = Buffer.from("\ufefflimits.seconds = 7", "utf16le");
  expect((await load({ "dgr.toml": own, "pyproject.toml": "[tool.dgr]\nlimits.seconds = 5" })).limits.seconds).toBe(7);
  expect(await load({ "pyproject.toml": "[project\nname = {{ name }}" })).toEqual(DEFAULT_SETTINGS);
});

test.each([
  ["dgr.toml", "exlude = []", "dgr.toml: unknown key `exlude`"],
  ["dgr.toml", "version = 2", "`version`: expected the number 1"],
  ["dgr.toml", "\nlimits = [", "dgr.toml:2:"],
  ["dgr.toml", 'severity.shape-mistake = "off"', "unknown key `severity.shape-mistake`"],
  ["dgr.toml", "[models.Net]", '`models.Net`: expected a key such as "models/net.py:Net"'],
  ["dgr.toml", '[models."a.py:N"]\ninputs.x = [2, 3]', '`models."a.py:N".inputs.x`: expected a tensor'],
  ["dgr.toml", '[models."a.py:N"]\ninputs.x.shape = [2, -1]', '`models."a.py:N".inputs.x.shape[1]`'],
  ["dgr.toml", '[llm]\nmodel = "m"', "`url`"],
  ["pyproject.toml", '[tool.dgr]\nlimits.seconds = "5"', "`tool.dgr.limits.seconds`: expected number"],
  [".dgr-baseline.json", '{"version": 2}', ".dgr-baseline.json: this release reads version 1 only"],
  [".dgr-baseline.json", '{"version": 1, "findings": [null]}', "`findings` must be a list"],
])("%s with %j is refused by name", async (path, text, message) => {
  await expect(load({ [path]: text })).rejects.toThrow(message);
});

test("include and exclude take files, folders and globs", () => {
  const inScope = scopeOf({ ...DEFAULT_SETTINGS, include: ["./src/", "train.py"], exclude: ["src/old", "*_pb2.py"] });
  const paths = ["src/a.py", "src/older.py", "x/train.py", "src/old/a.py", "src/b/c_pb2.py", "other/a.py"];
  expect(paths.filter(inScope)).toEqual(["src/a.py", "src/older.py", "x/train.py"]);
});
