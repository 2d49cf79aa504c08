import { createRequire } from "node:module";
import Ajv from "ajv-draft-04";
import addFormats from "ajv-formats";
import { expect, test } from "vitest";
import type { Finding } from "../../src/finding/finding.ts";
import type { Report } from "../../src/finding/report.ts";
import { titleOf } from "../../src/github/render/summary.ts";
import { renderAnnotations } from "../../src/report/annotations.ts";
import { renderSarif } from "../../src/report/sarif.ts";
import { renderTerminal } from "../../src/report/terminal.ts";
import { printableJson } from "../../src/support/printable.ts";

const path = "models/net.py";
const finding: Finding = {
  rule: "shape-mismatch",
  severity: "error",
  message: "`Net.head` expects 4096 features and now gets 8192",
  cause: { path, line: 12, endLine: 12, source: "    self.conv = Conv(128)", label: "this change widened conv" },
  symptom: { path, line: 21, endLine: 21, source: "    return self.head(x)" },
  shapes: [
    { name: "conv", before: "[3, 64]", after: "[3, 128]", remark: "<- first difference" },
    { name: "head", before: "[3, 10]", after: "fails" },
  ],
  fix: {
    edits: [
      { path, line: 14, endLine: 14, before: ["    self.head = Linear(64)"], after: ["    self.head = Linear(128)"] },
    ],
    verifiedBy: "forward and backward pass with it",
  },
};
const report: Report = {
  version: 1,
  findings: [finding],
  models: [
    { name: "Net", path, status: "failed" },
    { name: "A", path: "a.py", status: "skipped", reason: "needs xformers\nadd it" },
    { name: "B", path: "a.py", status: "skipped", reason: "needs xformers\nadd it" },
  ],
  unreached: [{ path, line: 30, endLine: 31 }],
  skipped: [],
};

const text = "100%\n::error::x ##[group] \x1b[2J\u202e";
const awkward: Report = {
  ...report,
  findings: [
    {
      ...finding,
      message: text,
      details: [text],
      cause: { path: `a, b:c#é${text}.py`, line: 1, endLine: 2, source: text },
    },
  ],
  skipped: [{ check: text, reason: text }],
};

test("the terminal shows cause, symptom, shapes, patch and what was not checked", () => {
  expect(renderTerminal(report)).toMatchInlineSnapshot(`
    "error[shape-mismatch]: \`Net.head\` expects 4096 features and now gets 8192
      --> models/net.py:12   cause: this change widened conv
       |  self.conv = Conv(128)
      --> models/net.py:21   fails here
       |  return self.head(x)

              before    after
       conv   [3, 64]   [3, 128]   <- first difference
       head   [3, 10]   fails

      fix, models/net.py:14 (forward and backward pass with it)
      -  self.head = Linear(64)
      +  self.head = Linear(128)

    skipped A (a.py), B (a.py): needs xformers
        add it
    never ran models/net.py:30-31
    dgr-hook: 1 error; 1 model failed, 2 models skipped
    "
  `);
});

test("colour is only what was asked for: a user's escapes are shown, not obeyed", () => {
  expect(renderTerminal(report, { colour: true })).toContain("\x1b[31merror[shape-mismatch]");
  expect(renderTerminal(awkward)).not.toMatch(/[^\n\P{Cc}]|\u202e/u);
  expect(renderTerminal(awkward)).toContain("100%\\x0a::error::x ## [group] \\x1b[2J\\u202e");
});

test("no format holds a control character or a line that a runner would obey, and JSON keeps its value", () => {
  const json = printableJson(awkward);
  for (const text of [renderTerminal(awkward), renderSarif(awkward), json]) {
    expect(text).not.toMatch(/[^\n\P{Cc}]|\u202e|^\s*::|##\[/mu);
  }
  expect(renderAnnotations(awkward)).not.toMatch(/[^\n\P{Cc}]|\u202e/u);
  expect(JSON.parse(json)).toEqual(awkward);
});

test("a run in which nothing ran says so, in the terminal and in a check's title", () => {
  const models = report.models.filter(({ status }) => status === "skipped");
  const idle: Report = { ...report, findings: [], unreached: [], models };
  expect(renderTerminal(idle)).toMatch(/dgr-hook: not checked: .*; 2 models skipped\n$/);
  expect(titleOf([], idle)).toBe("Not checked: no code was run");
  expect(titleOf([], { ...idle, models: [], skipped: [] })).toBe("No findings");
});

test("annotations are one workflow command each, whatever the text", () => {
  expect(renderAnnotations({ ...report, models: [] })).toMatchInlineSnapshot(`
    "::error file=models/net.py,line=12,endLine=12,title=shape-mismatch::\`Net.head\` expects 4096 features and now gets 8192%0ACause: this change widened conv%0AFails at models/net.py:21%0AFix at models/net.py:14 (forward and backward pass with it):%0A-     self.head = Linear(64)%0A+     self.head = Linear(128)
    dgr-hook: 1 error; no model traced
    "
  `);
  const lines = renderAnnotations(awkward).trimEnd().split("\n");
  expect(lines.map((line) => line.split(" ")[0])).toEqual(["::error", "::notice", "::notice", "::notice", "dgr-hook:"]);
  expect(lines[0]).toContain("file=a%2C b%3Ac#é100%25%0A%3A%3Aerror");
  expect(lines.join("")).not.toContain("##[");
});

test("SARIF fits its schema, and carries the cause, the symptom and the patch", () => {
  const schema = createRequire(import.meta.url)("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json");
  const fits = addFormats.default(new Ajv.default({ strict: false, unicodeRegExp: false })).compile(schema);
  for (const each of [report, awkward, { ...report, findings: [] }]) {
    fits(JSON.parse(renderSarif(each)));
    expect(fits.errors).toBeNull();
  }
  expect(fits(JSON.parse(renderSarif(report).replace('"level": "error"', '"level": "bad"')))).toBe(false);
  expect(JSON.parse(renderSarif(report)).runs[0].results).toMatchObject([
    {
      ruleId: "shape-mismatch",
      locations: [{ physicalLocation: { artifactLocation: { uri: path }, region: { startLine: 12 } } }],
      relatedLocations: [{ physicalLocation: { region: { startLine: 21 } } }],
      fixes: [{ artifactChanges: [{ replacements: [{ insertedContent: { text: "    self.head = Linear(128)" } }] }] }],
    },
  ]);
});
