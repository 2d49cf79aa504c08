import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { ChangedLines } from "../../src/diagnose/changed-lines.ts";
import { describe as describeProblem } from "../../src/diagnose/describe.ts";
import type { Problem } from "../../src/diagnose/problem.ts";
import { type Case, judge } from "../../src/diagnose/verdicts/judge.ts";
import { LlmClient } from "../../src/llm/client.ts";
import { Bystanders } from "../../src/repair/bystanders.ts";
import { LlmSearch } from "../../src/repair/llm/search.ts";
import { Verifier } from "../../src/repair/verify.ts";
import { planFor, type Target } from "../../src/select/plan.ts";
import { buildOf, compare } from "../../src/trace/compare.ts";
import { Tracer } from "../../src/trace/tracer.ts";
import { changeOf } from "../support/change.ts";
import { llmServer, patchOf, type Reply, refuses, says } from "../support/llm-server.ts";
import { testInterpreter } from "../support/python.ts";
import { NET, SMALL_NET } from "../support/widened-layer.ts";

const PATH = "models/net.py";
const MENDED = "self.head = nn.Linear(128 * 8 * 8, 10)";
const UNRELATED = '\n\ndef greeting():\n    return "not for the server"\n';
// The change also adds a step on line 20, and has a comment that looks like the end of a fence.
const HEAD = NET.widened.replace("x = self.dropout(x)", "x = x.tanh()  # ```\n        x = self.dropout(x)") + UNRELATED;

let facts: Case;
let problem: Problem;

beforeAll(async () => {
  const change = await changeOf({ ...SMALL_NET, [PATH]: NET.base + UNRELATED }, { [PATH]: HEAD });
  const target = (await planFor(change, [])).targets.find(({ kind }) => kind === "test") as Target;
  const options = { device: "cpu", limits: { seconds: 120, memoryMb: 4096 } };
  const tracer = new Tracer(change, [target.framework], { ...options, interpreter: await testInterpreter() });
  facts = { change, changes: await ChangedLines.of(change), tracer };
  problem = (await judge(facts, await compare(tracer, target, buildOf(target)))).problems[0] as Problem;
}, 180_000);

afterAll(() => facts.tracer.close());

async function searchWith(replies: Reply[], { seconds = 60, keyVariable = undefined as string | undefined } = {}) {
  const { url, requests } = await llmServer(...replies);
  const search = new LlmSearch(facts, {
    client: new LlmClient({ model: "small", baseUrl: url, keyVariable }),
    seconds,
  });
  const finding = await describeProblem(problem, { path: PATH, line: 12, endLine: 12 }, facts.change);
  const verifier = new Verifier(facts, [problem], new Bystanders(facts, [], []));
  const verify = vi.spyOn(verifier, "verify");
  const repair = () => search.repair(finding, problem, verifier);
  return { outcome: await repair(), repair, requests, verify };
}

test("sends the diagnosis, and offers a patch that ran as the model's", async () => {
  const { outcome, requests } = await searchWith([says(`Sure:\n\`\`\`json\n${patchOf(PATH, [14, MENDED])}\n\`\`\``)]);
  const edit = { path: PATH, line: 14, endLine: 14, after: [`        ${MENDED}`] };
  expect(outcome).toMatchObject({
    fix: { edits: [edit], writtenBy: "small", verifiedBy: expect.stringMatching(/backward/) },
  });
  const prompt = requests[0]?.body.messages[1]?.content;
  expect(prompt).toContain("14|         self.head = nn.Linear(64 * 8 * 8, 10)");
  expect(prompt).toContain("-|         self.conv2 = nn.Conv2d(32, 64, 3, padding=1)");
  expect(prompt).toMatch(/conv2 -> \[3, 64, 16, 16\].*conv2 -> \[3, 128, 16, 16\]/s);
  expect(prompt).toContain("torch.nn.Linear(in_features");
  expect(prompt).toContain("those marked -:\n````\n");
  expect(prompt).not.toMatch(/not for the server|def test_/);
});

test("sends a failed verification back, and takes the next patch", async () => {
  const wrong = patchOf(PATH, [14, MENDED.replace("128", "100")]);
  const { outcome, requests } = await searchWith([says(wrong), says(patchOf(PATH, [14, MENDED]))]);
  expect(outcome).toHaveProperty("fix");
  expect(requests[1]?.body.messages.slice(2)).toEqual([
    { role: "assistant", content: wrong },
    { role: "user", content: expect.stringMatching(/fails at models\/net.py:22: .*6400/) },
  ]);
});

test.each([
  ["prose", "Make the layer wider.", "not JSON"],
  ["no edit", '{"edits": []}', "changes nothing"],
  ["broken syntax", patchOf(PATH, [14, "self.head = nn.Linear(8192, 10"]), "does not parse"],
  ["a made-up class", patchOf(PATH, [14, "self.head = nn.AutoLinear(10)"]), "AutoLinear"],
  ["a made-up keyword", patchOf(PATH, [14, "self.head = nn.Linear(8192, 10, use_bias=True)"]), "use_bias"],
  ["an edit to another function", patchOf(PATH, [14, MENDED], [26, "return 1"]), "outside the code"],
  ["an edit to the test", patchOf("tests/test_net.py", [8, "pass"]), "outside the code"],
  ["overlapping edits", patchOf(PATH, [14, MENDED], [14, MENDED]), "overlap"],
  ["a hidden character", patchOf(PATH, [14, `${MENDED}  # \u202e`]), "control characters"],
  ["a revert", patchOf(PATH, [12, "self.conv2 = nn.Conv2d(32, 64, 3, padding=1)"]), "takes back"],
  ["the loss of an added line", patchOf(PATH, [14, MENDED], [20, ""]), "deletes a line"],
  [
    "a caught error",
    patchOf(PATH, [22, "try:\n    return self.head(x)\nexcept RuntimeError:\n    return x[:, :10]"]),
    "silences",
  ],
])("drops %s before anything runs", async (_, answer, reason) => {
  const { outcome, verify, requests } = await searchWith([says(answer)]);
  expect(outcome).toEqual({ reason: expect.stringContaining(reason) });
  expect(verify).not.toHaveBeenCalled();
  expect(requests).toHaveLength(2); // an answer that comes again ends the rounds
});

test.each([
  [
    "a revert in other words",
    patchOf(PATH, [12, "self.conv2 = nn.Conv2d(32, 128 // 2, 3, padding=1)"]),
    "takes back|resizes conv2",
  ],
  [
    "a third width",
    patchOf(PATH, [12, "self.conv2 = nn.Conv2d(32, 96, 3, padding=1)"], [14, MENDED.replace("128", "96")]),
    "resizes conv2",
  ],
  ["a way round the failing layer", patchOf(PATH, [22, "return x[:, :10]"]), "removes the layer head|gradient"],
  ["another output shape", patchOf(PATH, [14, MENDED.replace("10", "11")]), "still there|shape of an output"],
])("drops %s, though it may run", async (_, answer, reason) => {
  expect((await searchWith([says(answer)])).outcome).toEqual({ reason: expect.stringMatching(reason) });
});

test("asks three times at most", async () => {
  const { outcome, requests } = await searchWith(
    ["a", "b", "c", patchOf(PATH, [14, MENDED])].map((text) => says(text)),
  );
  expect(outcome).not.toHaveProperty("fix");
  expect(requests.map(({ body }) => body.messages.length)).toEqual([2, 4, 4]);
});

test("does not wait twice for a server that stalls", async () => {
  const { outcome, repair, requests } = await searchWith([() => {}], { seconds: 2 });
  expect([outcome, await repair()]).toEqual(Array(2).fill({ reason: "the server did not answer in time" }));
  expect(requests).toHaveLength(1);
});

test("sends nothing when the configured key is missing", async () => {
  const { outcome, requests } = await searchWith([refuses(401, "")], { keyVariable: "DGR_TEST_UNSET" });
  expect(outcome).toEqual({ reason: "the variable DGR_TEST_UNSET holds no key" });
  expect(requests).toEqual([]);
});
