import { expect, test } from "vitest";
import { loadSettings } from "../../src/config/load-settings.ts";
import { summaryOf } from "../../src/report/plain-text.ts";
import { review } from "../../src/review/review.ts";
import { changeOf } from "../support/change.ts";

async function reportWith(files: Record<string, string>) {
  const change = await changeOf(
    { ...files, "src/net.py": "class Net: ...\n" },
    { "src/net.py": "class Net:\n    a = 1\n" },
  );
  return review(change, { settings: await loadSettings(change.head), trace: false, device: "cpu" });
}

test.each<[string, string, string[]]>([
  ["dgr.toml", 'include = ["src"]\n[models."src/net.py:Net"]', []],
  ["pyproject.toml", '[tool.dgr]\ninclude = ["*.py"]\n[tool.dgr.limits]', []],
  ["other/dgr.toml", "", []],
  ["dgr.toml", 'exclude = ["legacy"]', ["`legacy` in `exclude` matches no file"]],
  ["dgr.toml", '[models."src/net.py:Nte"]', ["src/net.py defines no `Nte`"]],
  ["dgr.toml", '[models."src/net.py:Net"]\nharness = "check.py:build"', ["there is no file check.py"]],
  ["pyproject.toml", "[tool.dgr-hook]\n[tool.dgr-hook.limits]", ["`[tool.dgr-hook]` in pyproject.toml is not read"]],
  [".dgr.toml", "", [".dgr.toml is not read"]],
  ["src/dgr.toml", "", ["src/dgr.toml is not read"]],
])("%s with %j", async (path, text, reasons) => {
  const { skipped } = await reportWith({ [path]: text });
  expect(skipped.map(({ reason }) => reason)).toEqual(reasons.map((reason) => expect.stringContaining(reason)));
});

test("an `include` that turns the check off is named, and the run does not look clean", async () => {
  const report = await reportWith({ "dgr.toml": 'include = ["scr"]' });
  expect(report.skipped[0]?.reason).toBe("`scr` in `include` matches no file");
  expect(summaryOf(report)).toMatch(/^not checked/);
});
