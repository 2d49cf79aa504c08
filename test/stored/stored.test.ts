/** Files that an earlier dgr-hook wrote or read, in a folder named after its commit. Add to them; never rewrite them. */
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { postReport } from "../../src/action/post.ts";
import { loadSettings } from "../../src/config/load-settings.ts";
import type { Report } from "../../src/finding/report.ts";
import { connectTo } from "../../src/github/connection.ts";
import { readMarker } from "../../src/github/markers.ts";
import { parseRunReport } from "../../src/github/runs/run-report.ts";
import { startGitHub } from "../github/fixtures.ts";
import { TOKENS } from "../github/loopback/server.ts";
import type { Comment } from "../github/loopback/state.ts";
import { check } from "../support/command.ts";
import { TestRepository } from "../support/repository.ts";
import { BASE, HEAD } from "./project.ts";

const stored = (name: string): string => readFileSync(new URL(`c406e62/${name}`, import.meta.url), "utf8");
const report: Report = JSON.parse(stored("report.json"));
const comments: Pick<Comment, "user" | "path" | "line" | "body">[] = JSON.parse(stored("comments.json"));

/** Each field of a JSON value with its type, as in `.findings[].cause.line: number`. */
function fieldsOf(value: unknown, path = ""): string[] {
  if (Array.isArray(value)) return [`${path}: array`, ...value.flatMap((item) => fieldsOf(item, `${path}[]`))];
  if (typeof value !== "object" || value === null) return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, item]) => fieldsOf(item, `${path}.${key}`));
}

test("every key of a dgr.toml keeps its meaning", async () => {
  const settings = await loadSettings({ text: async (path) => (path === "dgr.toml" ? stored(path) : undefined) });
  expect(settings).toMatchObject({
    include: ["models", "*.py"],
    exclude: ["models/old", "*_pb2.py"],
    limits: { seconds: 120, memoryMb: 8192, hookSeconds: 20 },
    severity: { "shape-mismatch": "error", "input-changed": "warning", "no-gradient": "note", "output-changed": "off" },
    models: [
      {
        path: "models/tagger.py",
        name: "Tagger",
        args: { vocabulary: 10, hidden: [16, 16] },
        inputs: { tokens: { shape: [2, 3], dtype: "int64", high: 10 }, causal: { value: true } },
      },
    ],
    llm: { model: "qwen2.5-coder", baseUrl: "http://localhost:11434/v1", keyVariable: "MY_LLM_KEY" },
  });
});

test("a baseline still silences the findings that it names", async () => {
  const repository = TestRepository.create(HEAD);
  const rules = async () => (await check(repository.root, ["--all"])).report.findings.map(({ rule }) => rule).sort();
  expect(await rules()).toEqual(["removed-api", "shape-mismatch"]);
  repository.commit({ ".dgr-baseline.json": stored("baseline.json") });
  expect(await rules()).toEqual([]);
});

test("the JSON report of the same change still has every field, with its type", async () => {
  const { report: today } = await check(TestRepository.create(BASE, HEAD).root);
  const fields = new Set(fieldsOf(today));
  expect(fieldsOf(report).filter((field) => !fields.has(field))).toEqual([]);
  expect(today.version).toBe(report.version);
});

test("the report of a workflow run is read whole, but for the harnesses, which are never posted", () => {
  const expected = JSON.parse(stored("run-report.json"), (key, value) => (key === "harnesses" ? undefined : value));
  expect(parseRunReport(stored("run-report.json"))).toMatchObject(expected);
});

test("the marker of each kind of comment is read whole", () => {
  const [dismissed = "", open = "", summary = "", answer = ""] = comments.map(({ body }) => body);
  const removed = {
    key: "d61401fbe1",
    rule: "removed-api",
    path: "spectrum.py",
    message: "`torch.symeig` no longer exists in torch 2.14.1",
    models: [],
    state: "ignored",
  };
  const mismatch = {
    key: "83da684d92",
    rule: "shape-mismatch",
    path: "net.py",
    message: "`Net.head` expects 6 features and now gets 9",
    models: ["Net"],
    state: "open",
  };
  expect(readMarker("finding", dismissed)).toEqual(removed);
  expect(readMarker("finding", open)).toEqual(mismatch);
  expect(readMarker("summary", summary)).toEqual({
    head: "c7259228bb40e6152372e4290eb74240991417ed",
    ignored: [removed.key],
    findings: [mismatch, removed].map((record) => ({ ...record, commented: true })),
  });
  expect(readMarker("answer", answer)).toEqual({ to: "issue-comment-12" });
});

test("a pull request with those comments gets none twice, and its dismissal holds", async () => {
  const github = await startGitHub(BASE);
  const pull = github.openPull(HEAD);
  for (const { user, body, ...place } of comments) github.addComment(pull, user, body, place);
  const client = connectTo(github.apiUrl, TOKENS.write);
  const target = { repository: { owner: "acme", repo: "models" }, number: pull.number, head: pull.head.sha };
  const counted = await postReport(client, target, report, true);
  expect(counted.map(({ rule }) => rule)).toEqual(["shape-mismatch"]);
  expect(github.comments).toHaveLength(comments.length);
  expect(github.summaries(pull)[0]?.body).toContain(`Reviewed at ${pull.head.sha.slice(0, 7)}`);
});
