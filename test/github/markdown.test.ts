import { marked } from "marked";
import { expect, test } from "vitest";
import type { Finding } from "../../src/finding/finding.ts";
import { readMarker, withMarker } from "../../src/github/markers.ts";
import { renderFinding } from "../../src/github/render/finding.ts";
import { prose } from "../../src/github/render/markdown.ts";
import { renderSummary } from "../../src/github/render/summary.ts";
import { farFinding, reportOf } from "./samples.ts";

const PIECES = [
  ...["@someone", "#12", "GH-3", "https://example.invalid", "www.example.invalid", "[a](b)", "![a](b)", "<img src=x>"],
  ...[
    "`",
    "``",
    "```",
    "\n```\n",
    "\n",
    "\r",
    "\\",
    "|",
    "*",
    "_",
    "~~",
    "&#64;x",
    "$x$",
    ":smile:",
    "</details>",
    " ",
    "x",
  ],
  ...["\n::error::x", "\u202e", "# ", "1. ", "- ", "> ", withMarker("answer", { to: "x" }, "")],
];

function* hostileTexts(): Generator<string> {
  let seed = 1;
  const pick = (): string => {
    seed = (seed * 48_271) % 2_147_483_647;
    return PIECES[seed % PIECES.length] ?? "";
  };
  for (let index = 0; index < 1500; index++) yield Array.from({ length: 1 + (index % 6) }, pick).join("");
}

function everywhere(text: string): string {
  const place = { path: `a${text}`, line: 1, endLine: 1, label: `a${text}` };
  const edit = {
    path: "a.py",
    line: 1,
    endLine: 1,
    before: text.split("\n"),
    after: [text.replace(/[\r\n\u202e]/g, "")],
  };
  const finding: Finding = {
    ...farFinding(),
    message: `${text}a`,
    cause: place,
    symptom: place,
    details: [`${text}a`],
    models: [`a${text}`, "b"],
    shapes: [{ name: text, before: text, after: text, remark: text }],
    fix: { edits: [edit], verifiedBy: `a${text}`, writtenBy: `a${text}` },
  };
  const models = [{ name: `a${text}`, path: `a${text}`, status: "skipped", reason: `a${text}` } as const];
  const report = reportOf([finding], { models, unreached: [place], skipped: [{ check: `${text}a`, reason: text }] });
  const comment = renderFinding(finding, { suggestion: edit.after, canApply: true, inThread: true });
  return `${comment}\n\n${renderSummary(report, { findings: [finding] })}`;
}

function outsideCode(markdown: string): string {
  return marked.parse(markdown, { async: false, gfm: true }).replace(/<code[^>]*>[^<]*<\/code>/g, "");
}

test("users' text changes no element and leaves nothing for GitHub to link, wherever it stands", () => {
  const elements = (html: string) => html.match(/<[^>]*>/g);
  const plain = elements(outsideCode(everywhere("x")));
  for (const text of hostileTexts()) {
    const markdown = everywhere(text);
    const html = outsideCode(markdown);
    expect(elements(html), JSON.stringify(text)).toEqual(plain);
    expect(html, JSON.stringify(text)).not.toMatch(/@|(?<!&)#\d|GH-\d|:\/\/|www\.|\$|:smile:/);
    expect(markdown).not.toContain("\u202e");
    expect(readMarker("answer", markdown)).toBeUndefined();
  }
});

test("ordinary messages stay readable", () => {
  expect(prose("`Net.head` expects 4096 features (batch 2), and now gets 8192")).toBe(
    "`Net.head` expects 4096 features (batch 2), and now gets 8192",
  );
  expect(prose("a @ b fails in __init__")).toBe("a `@` b fails in \\_\\_init\\_\\_");
});

test("a patch that could not be shown exactly is not offered", () => {
  const finding = farFinding();
  finding.fix?.edits[0]?.after.push("x = 1  # \u202e");
  const text = renderFinding(finding, { canApply: true, inThread: true });
  expect(text).toContain("cannot show in full");
  expect(text).not.toMatch(/```diff|dgr apply/);
});
