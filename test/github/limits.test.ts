/** The loopback GitHub refuses text that is too long, as GitHub does. */
import { expect, test } from "vitest";
import { postReport } from "../../src/action/post.ts";
import { startCheck, updateCheck } from "../../src/app/check-run.ts";
import type { Finding } from "../../src/finding/finding.ts";
import { connectTo } from "../../src/github/connection.ts";
import { parseRunReport } from "../../src/github/runs/run-report.ts";
import { shown, startGitHub } from "./fixtures.ts";
import { Refusal } from "./loopback/operations.ts";
import { TOKENS } from "./loopback/server.ts";
import { findingIn, reportOf, uploadOf } from "./samples.ts";

async function pullWith(text: string) {
  const github = await startGitHub();
  const pull = github.openPull({ "a.py": text });
  const place = { repository: { owner: "acme", repo: "models" }, number: pull.number, head: pull.head.sha };
  return { github, pull, place, client: connectTo(github.apiUrl, TOKENS.write) };
}

const linesOf = (count: number): string =>
  Array.from({ length: count }, (_, index) => `layer_${index}_ = ${"x".repeat(100)}\n`).join("");

test.each(["形", "🔥", "_", "@ "])("a report full of %j fits the check and every comment", async (piece) => {
  const text = linesOf(60);
  const { github, pull, place, client } = await pullWith(text);
  const long = `x${piece.repeat(4000)}`;
  const findings = Array.from({ length: 60 }, (_, index): Finding => {
    const found = findingIn(text, `layer_${index}_`, [[`layer_${index}_`, piece]], "a.py");
    // The first are short enough to be spelled out, and the last as long as a report may have them.
    if (index < 40) return { ...found, message: piece.repeat(200), details: [long] };
    const shapes = Array(40).fill({ name: long, before: long, after: long, remark: long });
    return { ...found, message: long, details: Array(20).fill(long), models: Array(30).fill(long), shapes };
  });
  const models = Array(60).fill({ name: long, path: "a.py", status: "skipped", reason: long });
  const skipped = Array(60).fill({ check: "a.py", reason: long });
  const report = { ...parseRunReport(uploadOf(pull, reportOf([], { models, skipped }))), findings };

  await postReport(client, place, { ...report, findings: findings.toReversed() }, true);
  expect([github.threads(pull).length, github.summaries(pull).length]).toEqual([30, 1]);
  await updateCheck(client, place, await startCheck(client, place), { report, view: { findings }, waiting: false });
  expect(github.checks).toMatchObject([{ conclusion: "failure" }]);
  // A character that was cut in two is no valid text.
  for (const text of [github.checks[0]?.output.summary, ...github.comments.map(shown)])
    expect(text).not.toMatch(/\p{Cs}/u);
});

test("edits that are far apart in one hunk are shown as a diff, since a suggestion would repeat all between", async () => {
  const text = linesOf(700);
  const { github, pull, place, client } = await pullWith(text);
  const replacements: [string, string][] = [
    ["layer_0_", "first"],
    ["layer_699_", "last"],
  ];
  await postReport(client, place, reportOf([findingIn(text, "layer_0_", replacements, "a.py")]), true);
  expect(github.threads(pull).map(shown)).toEqual([expect.stringMatching(/```diff[\s\S]*\+first[\s\S]*\+last/)]);
});

test("where GitHub gives up on the diff, the Action's summary holds the findings", async () => {
  const { github, pull, place, client } = await pullWith(linesOf(1));
  github.failOnce("pulls/list-files", new Refusal(422, "Sorry, this diff is taking too long to generate."));
  await postReport(client, place, reportOf([findingIn(linesOf(1), "layer", [["layer", "mended"]], "a.py")]), true);
  expect(shown(github.summaries(pull)[0])).toContain("+mended_0_");
});
