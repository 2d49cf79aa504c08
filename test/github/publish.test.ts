import { describe, expect, test } from "vitest";
import { postReport } from "../../src/action/post.ts";
import type { Finding } from "../../src/finding/finding.ts";
import type { Report } from "../../src/finding/report.ts";
import { connectTo } from "../../src/github/connection.ts";
import { keyOf } from "../../src/github/identity.ts";
import { untraced } from "../../src/github/runs/skips.ts";
import { shown, startGitHub } from "./fixtures.ts";
import type { Contents } from "./loopback/git.ts";
import { Refusal } from "./loopback/operations.ts";
import { TOKENS } from "./loopback/server.ts";
import { FAR_BUG, farFinding, findingIn, NEAR_BUG, NET, NET_PATH, nearFinding, reportOf } from "./samples.ts";

async function pullWith(files: Contents, base?: Contents) {
  const github = await startGitHub(base);
  const pull = github.openPull(files);
  const client = connectTo(github.apiUrl, TOKENS.write);
  const post = (report: Report, head = pull.head.sha) =>
    postReport(client, { repository: { owner: "acme", repo: "models" }, number: pull.number, head }, report, true);
  const summary = () => shown(github.summaries(pull)[0]);
  return { github, pull, post, summary, threads: () => github.threads(pull).map(shown) };
}

describe("placing a finding", () => {
  test("a patch within the hunk becomes one suggestion that starts at the cause", async () => {
    const { github, pull, post } = await pullWith({ [NET_PATH]: NEAR_BUG });
    await post(reportOf([nearFinding()]));
    expect(github.reviews).toMatchObject([{ commit_id: pull.head.sha }]);
    const [comment] = github.threads(pull);
    expect(comment).toMatchObject({ path: NET_PATH, start_line: 10, line: 12 });
    const mended = NEAR_BUG.replace("Norm2d(64", "Norm2d(128").replace("(64, 48", "(128, 48");
    expect(github.git.text(github.commitSuggestion(pull, comment), NET_PATH)).toBe(mended);
  });

  test("a file with CRLF endings and a byte-order mark gets the same comment", async () => {
    const saved = (text: string) => `\ufeff${text.replaceAll("\n", "\r\n")}`;
    const plain = await pullWith({ [NET_PATH]: NEAR_BUG });
    const windows = await pullWith({ [NET_PATH]: saved(NEAR_BUG) }, { [NET_PATH]: saved(NET) });
    for (const { post } of [plain, windows]) await post(reportOf([nearFinding()]));
    expect(windows.threads()).toEqual(plain.threads());
  });

  test("a patch that is only partly in the diff is shown whole, and not suggested", async () => {
    const { github, pull, post, threads } = await pullWith({ [NET_PATH]: NEAR_BUG });
    const replacements: [string, string][] = [
      ["Norm2d(64", "Norm2d(128"],
      ["48 * 8", "96 * 8"],
    ];
    await post(reportOf([findingIn(NEAR_BUG, "self.conv2 =", replacements)]));
    expect(github.threads(pull)).toMatchObject([{ line: 10, start_line: null }]);
    expect(threads()[0]).not.toContain("suggestion");
    expect(threads()[0]).toMatch(
      /```diff[\s\S]*\+ +self.norm = nn.BatchNorm2d\(128\)[\s\S]*\+ +self.head = nn.Linear\(96/,
    );
  });

  test("a refused anchor leaves the whole finding in the summary", async () => {
    const { github, post, summary } = await pullWith({ [NET_PATH]: NEAR_BUG });
    github.oversized.add(NET_PATH);
    await post(reportOf([nearFinding()]));
    expect(github.reviews).toEqual([]);
    expect(summary()).toContain("+        self.norm = nn.BatchNorm2d(128)");
    expect(summary()).toContain("[2, 128]");
    await post(untraced("no runner"));
    expect(summary()).toContain("not checked again");
    await post(reportOf([]));
    expect(summary()).toContain("**Fixed**");
  });

  test("a flood gets thirty comments once, and a summary that GitHub accepts", async () => {
    const text = Array.from({ length: 900 }, (_, index) => `layer_${index}_ = ${"x".repeat(100)}\n`).join("");
    const { github, pull, post, summary } = await pullWith({ "many.py": text });
    github.largestPage = 7;
    const findings = Array.from({ length: 900 }, (_, index) => findingIn(text, `layer_${index}_`, [], "many.py"));
    await post(reportOf(findings));
    await post(reportOf(findings));
    expect([github.reviews.length, github.threads(pull).length]).toEqual([1, 30]);
    expect(summary()).toContain("900 errors");
  });

  test("a clean change, or one with only a note, gets no comment", async () => {
    const { github, post } = await pullWith({ [NET_PATH]: NEAR_BUG });
    await post(reportOf([]));
    await post(reportOf([{ ...nearFinding(), severity: "note" }]));
    expect(github.writes).toEqual([]);
  });
});

describe("a later report", () => {
  test("the same one writes nothing, and a rebase only rewrites", async () => {
    const { github, pull, post, threads } = await pullWith({ [NET_PATH]: FAR_BUG });
    await post(reportOf([farFinding()]));
    await post(reportOf([farFinding()]));
    expect(github.writes).toEqual(["pulls/create-review", "issues/create-comment"]);
    github.commitToMain({ [NET_PATH]: `# One\n# Two\n${NET}` });
    github.forcePush(pull, { [NET_PATH]: `# One\n# Two\n${FAR_BUG}` });
    await post(reportOf([farFinding(`# One\n# Two\n${FAR_BUG}`)]));
    expect(github.writes.slice(2)).toEqual(["pulls/update-review-comment", "issues/update-comment"]);
    expect(threads()).toEqual([expect.stringContaining("net.py:14")]);
  });

  const model = { name: "SmallNet", path: NET_PATH };
  const unparsed: Finding = { ...findingIn(NEAR_BUG, "import torch", []), rule: "syntax-error", models: undefined };
  test.each<[string, Report, RegExp]>([
    ["a model that passes is fixed", reportOf([]), /^\*\*Fixed/],
    ["a model that the change no longer touches is fixed", reportOf([], { models: [] }), /^\*\*Fixed/],
    ["a skipped model is not", reportOf([], { models: [{ ...model, status: "skipped" }] }), /^\*\*Error/],
    ["a model that was not traced is not", untraced("no interpreter"), /^\*\*Error/],
    ["a model whose file does not parse is not", reportOf([unparsed], { models: [] }), /^\*\*Error/],
    [
      "a file that could not be read is not",
      reportOf([], { skipped: [{ check: NET_PATH, reason: "" }] }),
      /^\*\*Error/,
    ],
    ["a model that fails otherwise is not", reportOf([farFinding(NEAR_BUG)]), /^\*\*Replaced/],
  ])("%s", async (_, later, verdict) => {
    const { post, threads } = await pullWith({ [NET_PATH]: NEAR_BUG });
    await post(reportOf([nearFinding()]));
    await post(later);
    expect(threads()[0]).toMatch(verdict);
    expect(threads()[0]?.includes("```suggestion")).toBe(verdict.source.includes("Error"));
  });

  test("of two lines that read the same, the one that was mended is marked", async () => {
    const { github, pull, post, threads } = await pullWith({ "a.py": "bad()\nx = 1\nbad()\n" });
    const at = (line: number): Finding => ({
      ...findingIn("bad()", "bad", [], "a.py"),
      cause: { path: "a.py", line, endLine: line, source: "bad()" },
      models: undefined,
    });
    await post(reportOf([at(1), at(3)]));
    github.push(pull, { "a.py": "good()\nx = 1\nbad()\n" });
    await post(reportOf([at(3)]));
    expect(threads().map((text) => text.split("**")[1])).toEqual(["Fixed", "Error"]);
  });

  test("one about an older commit posts nothing", async () => {
    const { github, pull, post } = await pullWith({ [NET_PATH]: NEAR_BUG });
    const older = pull.head.sha;
    github.push(pull, { [NET_PATH]: NET });
    await post(reportOf([nearFinding()]), older);
    expect(github.writes).toEqual([]);
  });
});

describe("people", () => {
  test("only one who may push can dismiss a finding, and it stays dismissed", async () => {
    const { github, pull, post, threads } = await pullWith({ [NET_PATH]: NEAR_BUG });
    const report = reportOf([nearFinding()]);
    await post(report);
    github.say(pull, "visitor", "/dgr ignore", github.threads(pull)[0]);
    github.say(pull, "stranger", `/dgr ignore ${keyOf(nearFinding())}`);
    expect(await post(report)).toHaveLength(1);
    github.say(pull, "maintainer", "/dgr ignore it is on purpose", github.threads(pull)[0]);
    expect(await post(report)).toEqual([]);
    expect(threads()).toEqual([expect.stringMatching(/^\*\*Dismissed/)]);
    github.comments = github.summaries(pull);
    expect(await post(report)).toEqual([]);
    expect(github.reviews).toHaveLength(1);
  });

  test("a deleted comment does not come back, and its finding still counts", async () => {
    const { github, pull, post, summary } = await pullWith({ [NET_PATH]: NEAR_BUG });
    await post(reportOf([nearFinding()]));
    github.comments = github.summaries(pull);
    for (const _ of [1, 2]) expect(await post(reportOf([nearFinding()]))).toHaveLength(1);
    expect(github.reviews).toHaveLength(1);
    expect(summary()).toContain("BatchNorm2d(128)");
  });

  test("a copied marker is only a comment", async () => {
    const first = await pullWith({ [NET_PATH]: NEAR_BUG });
    await first.post(reportOf([nearFinding()]));
    const { github, pull, post } = await pullWith({ [NET_PATH]: NEAR_BUG });
    for (const { body, path, line } of first.github.comments) {
      github.addComment(pull, { login: "visitor", type: "User" }, body, { path, line });
    }
    await post(reportOf([nearFinding()]));
    expect(github.writes).toEqual(["pulls/create-review", "issues/create-comment"]);
  });
});

describe("GitHub's failures", () => {
  test.each(["pulls/create-review", "issues/create-comment"])(
    "a lost answer to %s doubles nothing",
    async (operation) => {
      const { github, pull, post } = await pullWith({ [NET_PATH]: NEAR_BUG });
      github.failOnce(operation, "after");
      await post(reportOf([nearFinding()]));
      expect([github.reviews.length, github.botComments(pull).length]).toEqual([1, 2]);
    },
  );

  test("a rate limit is waited out", async () => {
    const { github, post } = await pullWith({ [NET_PATH]: NEAR_BUG });
    github.failOnce("pulls/create-review", new Refusal(403, "secondary rate limit", { "retry-after": "1" }));
    await post(reportOf([nearFinding()]));
    const [refused, accepted] = github.calls.filter(({ operation }) => operation === "pulls/create-review");
    expect(Number(accepted?.at) - Number(refused?.at)).toBeGreaterThanOrEqual(1000);
    expect(github.reviews).toHaveLength(1);
  });
});

test("the loopback GitHub refuses an anchor outside the diff and a request outside the description", async () => {
  const github = await startGitHub();
  const { number } = github.openPull({ [NET_PATH]: NEAR_BUG });
  const { rest } = connectTo(github.apiUrl, TOKENS.write);
  const review = (line: unknown) => {
    const comments = [{ path: NET_PATH, line: line as number, body: "x" }];
    return rest.pulls.createReview({
      owner: "acme",
      repo: "models",
      pull_number: number,
      event: "COMMENT",
      body: "x",
      comments,
    });
  };
  await expect(review(14)).rejects.toThrow("part of the diff");
  await expect(review("13")).rejects.toThrow("must be integer");
  await review(13);
  expect(github.violations.splice(0)).toHaveLength(1);
});
