/** Our calls under nock. Requests are checked against GitHub's description, and answered with its own examples. */
import nock from "nock";
import type OpenAI from "openai";
import { afterAll, afterEach, beforeEach, expect, test } from "vitest";
import { passMergeGroup, startCheck, updateCheck } from "../../src/app/check-run.ts";
import { openPull } from "../../src/app/pull.ts";
import { findRun } from "../../src/app/traced-review.ts";
import { findAppCheck } from "../../src/github/app-check.ts";
import { isForbidden } from "../../src/github/client.ts";
import { connectTo } from "../../src/github/connection.ts";
import { readHistory } from "../../src/github/post/history.ts";
import { publish } from "../../src/github/post/publish.ts";
import { canWrite, listComments, listFiles, pullsAt } from "../../src/github/pull-request.ts";
import { remoteTree } from "../../src/github/remote-tree.ts";
import { fetchRunReport } from "../../src/github/runs/artifacts.ts";
import { Server } from "../../src/llm/server.ts";
import { matchOperation } from "./loopback/openapi.ts";
import { asDescribed, exampleOf } from "./loopback/replies.ts";
import { NET_PATH, nearFinding, reportOf } from "./samples.ts";

// Nothing listens here, and nock lets no request out.
const HOST = "http://127.0.0.1:9";
const github = connectTo(`${HOST}/api/v3`, "token");
const repository = { owner: "octocat", repo: "Hello-World" };
const pull = { repository, number: 1347, head: "6dcb09b5b57875f334f61aebed695e2e4193db5e" };

beforeEach(() => nock.disableNetConnect());
afterEach(() => nock.cleanAll());
afterAll(() => nock.restore());

/** Returns the operations that get called, or why GitHub would refuse one. */
function answerWithExamples(): string[] {
  const calls: string[] = [];
  for (const method of ["GET", "POST", "PATCH"]) {
    nock(HOST)
      .persist()
      .intercept(/./, method)
      .reply((path, sent) => {
        const { pathname, searchParams } = new URL(path.replace("/api/v3", ""), HOST);
        const match = matchOperation(method, pathname, searchParams, sent || undefined);
        calls.push(match?.violation ?? match?.operationId ?? `${path} is unknown`);
        const { status, body } = exampleOf(match?.operationId ?? "");
        return [status, body as object];
      });
  }
  return calls;
}

test("what we read is where GitHub's examples have it", async () => {
  const calls = answerWithExamples();
  const open = await openPull(github, repository, pull.number);
  expect(open).toMatchObject({ ...pull, branch: "new-topic", repositoryId: 1296269, headRepositoryId: 1296269 });
  expect(await pullsAt(github, repository, pull.head)).toEqual([pull]);
  expect(await listFiles(github, pull)).toMatchObject([{ filename: "file1.txt", patch: expect.stringMatching(/^@@/) }]);
  expect(await listComments(github, pull)).toMatchObject([
    { kind: "review", author: "octocat", byBot: false, path: "file1.txt", replyTo: 8, range: { line: 1, endLine: 2 } },
    { kind: "issue", author: "octocat", body: "Me too", createdAt: "2011-04-14T16:00:49Z" },
  ]);
  expect(await canWrite(github, repository, "octocat")).toBe(true);
  const tree = await remoteTree(github, repository, pull.head);
  expect(await tree.text("file.rb")).toBe("Content of the blob");
  // The examples' check, run and artifacts are another program's.
  expect(await findAppCheck(github, pull, 7)).toBeUndefined();
  expect(open && (await findRun(github, open))).toBeUndefined();
  expect(await fetchRunReport(github, pull, 1, tree)).toBeUndefined();
  expect(calls.filter((call) => !/^[a-z]+\/[a-z-]+$/.test(call))).toEqual([]);
});

test("what we write is what GitHub's description allows", async () => {
  const calls = answerWithExamples();
  const files = [{ filename: NET_PATH, status: "added", patch: `@@ -0,0 +1,30 @@${"\n+".repeat(30)}` }];
  const report = reportOf([nearFinding()]);
  const view = await publish({ github, pull, files, history: readHistory([], [], "dgr-hook[bot]") }, report);
  await updateCheck(github, pull, await startCheck(github, pull), { report, view, waiting: false });
  await passMergeGroup(github, repository, pull.head);
  expect(calls).toEqual([
    ...["pulls/create-review", "pulls/list-review-comments", "issues/create-comment"],
    ...["checks/create", "checks/update", "checks/create"],
  ]);
});

test("a stand-in's reply loses the fields that GitHub lacks, and is refused for a value that GitHub never sends", () => {
  expect(asDescribed("pulls/get", { number: 1, sha: "abc" })).toEqual({ number: 1 });
  expect(() => asDescribed("pulls/get", { state: "merged" })).toThrow('pulls/get.state cannot be "merged"');
  expect(() => asDescribed("issues/list-comments", [{ id: "1" }])).toThrow("issues/list-comments[].id");
});

const COMMENTS = "/api/v3/repos/octocat/Hello-World/issues/1347/comments";
const issue = { ...repository, issue_number: pull.number };
const comment = () => github.rest.issues.createComment({ ...issue, body: "Words." });

test("a read is repeated after a server's error, and a write that may have been saved is not", async () => {
  const scope = nock(HOST).get(COMMENTS).reply(502).get(COMMENTS).reply(200, []);
  expect((await github.rest.issues.listComments(issue)).data).toEqual([]);
  scope.post(COMMENTS).reply(502).post(COMMENTS).reply(201, {});
  await expect(comment()).rejects.toMatchObject({ status: 502 });
  expect(scope.pendingMocks()).toHaveLength(1);
});

test("a write that met a rate limit is sent again, and one that is forbidden is not", async () => {
  const spent = { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1" };
  const scope = nock(HOST).post(COMMENTS).reply(403, { message: "API rate limit exceeded" }, spent);
  scope.post(COMMENTS).reply(429, { message: "You have exceeded a secondary rate limit" }, { "retry-after": "0.01" });
  scope.post(COMMENTS).reply(201, { id: 1 });
  expect((await comment()).data.id).toBe(1);
  scope.post(COMMENTS).reply(403, { message: "Resource not accessible by integration" });
  expect(await comment().catch(isForbidden)).toBe(true);
  scope.post(COMMENTS).times(4).reply(403, { message: "API rate limit exceeded" }, spent);
  expect([await comment().catch(isForbidden), scope.isDone()]).toEqual([false, true]);
});

test("a language model gets the request, and gives the reply, that OpenAI's types describe", async () => {
  const messages = [{ role: "user", content: "hello" } as const];
  const request = {
    ...{ model: "small", messages, max_tokens: 800, temperature: 0 },
    response_format: { type: "json_schema", json_schema: { name: "answer", strict: true, schema: { type: "object" } } },
  } satisfies OpenAI.ChatCompletionCreateParams;
  const reply = {
    ...{ id: "1", object: "chat.completion" as const, created: 0, model: "small" },
    choices: [
      { index: 0, finish_reason: "stop", logprobs: null, message: { role: "assistant", content: "{}", refusal: null } },
    ],
  } satisfies OpenAI.ChatCompletion;
  nock(HOST, { reqheaders: { authorization: "Bearer key" } })
    .post("/v1/chat/completions", request)
    .reply(200, reply);
  const question = { messages, schema: { type: "object" }, room: { usual: 800, most: 800 } };
  expect(await new Server("small", `${HOST}/v1`, "key").ask(question, new AbortController().signal)).toEqual({
    text: "{}",
  });
});
