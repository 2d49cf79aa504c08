/** `--llm-review`, against a server on loopback. */
import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import type { Report } from "../../src/finding/report.ts";
import { commandOn } from "../confinement/systems.ts";
import { startGitHub, shown as textOf } from "../github/fixtures.ts";
import { Job } from "../github/loopback/job.ts";
import { check, dgrHook, run } from "../support/command.ts";
import { llmServer, type Received, type Reply, refuses, says } from "../support/llm-server.ts";
import { edited } from "../support/models.ts";
import { testPython } from "../support/python.ts";
import { TestRepository, temporaryFolder } from "../support/repository.ts";
import { BASE, EMPTY, HEAD, IMPORTS, LOST_KEY, NEW_AND_WRONG, WRONG_SIGN } from "./project.ts";

const GROUND = { path: "README.md", quote: "Call `noise_in(noisy, x, level)` to get the noise back." };
const promptIn = ({ messages }: Received["body"]): string => messages.map(({ content }) => content).join("\n");
const suspects = (suspicions: object[], uses: string[] = []): Reply => says(JSON.stringify({ suspicions, uses }));

/** Judges each item by its claim. */
function judges(byClaim: Record<string, object> = {}): Reply {
  return (response, body) => {
    const items = [...promptIn(body).matchAll(/^Item (\d+):\n`+\n(.*)/gm)].map(([, item, claim = ""]) => ({
      ...{ item: Number(item), verdict: "bug", ground: GROUND, witness: "", patch: [] },
      ...Object.entries(byClaim).find(([words]) => claim.includes(words))?.[1],
    }));
    says(`Here it is:\n${JSON.stringify({ items })}\n{done}`)(response, body);
  };
}

const flagsFor = (url: string): string[] => ["--llm-review", "--llm-model", "small", "--llm-url", url];
const alarms = ({ findings }: Report): string[] =>
  findings
    .filter(({ severity }) => severity !== "note")
    .map(({ severity, cause, fix }) => `${severity} ${cause.path}:${cause.line} ${fix?.writtenBy}`);

test("what a run proves is reported, the rest is not, and a second push pays only for what changed", async () => {
  const broken = { ...NEW_AND_WRONG, witness: `${IMPORTS}schedule.halved(x)` };
  const wrong = { claim: "The total is off.", witness: `${IMPORTS}assert schedule.total(x * 0) == 1` };
  const meant = {
    claim: "It clips now.",
    witness: `${IMPORTS}assert schedule.add_noise(x * 0 + 99, x * 0, 0.0).max() == 99`,
  };
  const server = await llmServer(
    suspects([WRONG_SIGN, LOST_KEY, broken, wrong, meant], [`${IMPORTS}schedule.window(x, 2)`]),
    judges({ doubles: { witness: NEW_AND_WRONG.witness }, clips: { verdict: "intended" } }),
    suspects([]),
  );
  const repository = TestRepository.create(BASE, HEAD);
  const { report, status, stdout } = await check(repository.root, flagsFor(server.url));
  const found = [
    "error src/averaging.py:3 small",
    "warning src/schedule.py:14 small",
    "warning src/schedule.py:28 small",
  ];
  expect([status, alarms(report)]).toEqual([1, found]);
  expect(stdout).not.toMatch(/The total is off|It clips now/);
  expect(report.lines?.notRun).toEqual([]);
  expect(report.llm).toMatchObject({ model: "small", requests: 2, estimated: true });
  const [first = "", second = ""] = server.requests.map(({ body }) => promptIn(body));
  expect(first).toMatch(/^-\| +assert size < 9\n\+18\| +assert size < 5$/m);
  expect(first).toContain(GROUND.quote);
  expect(second).toMatch(/It showed nothing: .*AttributeError/);

  repository.stage({ "src/averaging.py": edited(HEAD["src/averaging.py"], ['["count"]', '["steps"]']) });
  const again = (await check(repository.root, flagsFor(server.url))).report;
  expect([alarms(again), again.llm?.requests]).toEqual([found.slice(1), 1]);
  expect(promptIn(server.requests[2]?.body as Received["body"])).not.toContain("halve");
});

test("neither an empty witness nor an invented quotation raises an alarm", async () => {
  const empty = [EMPTY["a constant"], EMPTY["the text"], EMPTY["a replaced helper"]].map((witness) => ({
    ...WRONG_SIGN,
    witness,
  }));
  const invented = { ground: { path: "README.md", quote: "Every result must be exact." } };
  const server = await llmServer(
    suspects([...empty, { ...LOST_KEY, claim: "made up" }, { ...WRONG_SIGN, claim: "made up" }]),
    judges({ "made up": invented }),
  );
  const { report, status } = await check(TestRepository.create(BASE, HEAD).root, flagsFor(server.url));
  expect([status, alarms(report), server.requests.length]).toEqual([0, [], 2]);
});

test.each(["landlock", "bubblewrap", "none"] as const)(
  "under %s, a model's code reaches nothing of the user's",
  async (system) => {
    const repository = TestRepository.create(
      { "m.py": "def f():\n    return 1\n" },
      { "m.py": "def f():\n    return 2\n" },
    );
    const home = new TestRepository(temporaryFolder()).write({ ".netrc": "the-key" });
    repository.write({ ".env": "the-key" });
    let connections = 0;
    const listener = createServer(() => connections++).listen(home.path("socket"));
    await once(listener, "listening");
    onTestFinished(() => void listener.close());
    const witness = `import ctypes, gc, os, struct, m
libc, found = ctypes.CDLL(None), []
for path in ["${home.path(".netrc")}", "${repository.path(".env")}", "${repository.path(".git/config")}", "/proc/${process.pid}/cmdline"]:
    found += [path] * (libc.open(path.encode(), 0) >= 0)
found += ["variable"] * any("the-" + "key" in str(each.get("ANY_SECRET")) for each in [dict(os.environ), *gc.get_objects()] if type(each) is dict)
libc.connect(libc.socket(1, 1, 0), struct.pack("H108s", 1, b"${home.path("socket")}"), 110)
libc.creat(b"${home.path("made")}", 0o600)
m.f()
assert not (found and m), found`;
    const server = await llmServer(suspects([], [witness]), judges());
    const { stdout } = await commandOn(system)(repository.root, ["--format", "json", ...flagsFor(server.url)], {
      HOME: home.root,
      ANY_SECRET: "the-key",
      DGR_UNCONFINED: "1",
    });
    const expected =
      system === "none"
        ? { status: "skipped", reason: expect.stringContaining("nothing confines") }
        : { status: "passed", reason: undefined };
    const [{ status, reason }] = JSON.parse(stdout).witnesses;
    expect({ status, reason }).toEqual(expected);
    expect([connections, existsSync(home.path("made"))]).toEqual([0, false]);
  },
);

test("a large change is split, within the budget, and a part that gets no answer costs only itself", async () => {
  const file = (name: string, step: number): string =>
    Array.from({ length: 60 }, (_, index) => `def ${name}_${index}(x):\n    return x + ${index + step}\n`).join("\n\n");
  const names = Array.from({ length: 12 }, (_, index) => `part${index}`);
  const tree = (step: number) => Object.fromEntries(names.map((name) => [`${name}.py`, file(name, step)]));
  const { root } = TestRepository.create(tree(0), tree(1));
  const answers: Reply = (response, body) => {
    const prompt = promptIn(body);
    const reply = prompt.includes("part0.py")
      ? refuses(403, "")
      : prompt.includes("part2.py")
        ? says("I cannot.")
        : suspects([]);
    reply(response, body);
  };
  const server = await llmServer(answers);
  const dry = await dgrHook(root, ["--python", testPython, "--llm-dry-run", "--llm-tokens", "50000"]);
  const { report, status } = await check(root, [...flagsFor(server.url), "--llm-tokens", "50000"]);
  expect([status, dry.status, server.requests.length]).toEqual([0, 0, 2]);
  for (const { body } of server.requests) expect(dry.stdout).toContain(body.messages[1]?.content);
  const reasons = new Set(report.skipped.map(({ reason }) => reason.slice(0, 30)));
  expect([...reasons].sort()).toEqual([
    "its answer was not JSON of the",
    "the budget of 50000 tokens has",
    "the server answered with statu",
  ]);
});

test("an `[llm]` table alone starts no review", async () => {
  const server = await llmServer(suspects([]));
  const { root } = TestRepository.create({ ...BASE, "dgr.toml": `[llm]\nmodel = "m"\nurl = "${server.url}"\n` }, HEAD);
  expect([(await check(root)).report.llm, server.requests]).toEqual([undefined, []]);
});

test("a commit does not wait for the model, and a push does", async () => {
  const held: (() => void)[] = [];
  const server = await llmServer((response, body) => held.push(() => suspects([LOST_KEY])(response, body)), judges());
  const settings = `[llm]\nmodel = "small"\nurl = "${server.url}"\nreview = true\n`;
  const repository = TestRepository.create({ ...BASE, "dgr.toml": settings });
  const remote = temporaryFolder();
  await run(remote, ["git", "init", "--bare"]);
  repository.git("remote", "add", "origin", remote);
  repository.git("push", "origin", "main");
  await dgrHook(repository.root, ["install", "--pre-push", "--python", testPython]);
  repository.stage({ "src/averaging.py": HEAD["src/averaging.py"] });
  const commit = await run(repository.root, ["git", "commit", "-m", "Count steps"]);
  expect(commit).toMatchObject({ status: 0, stderr: expect.stringContaining("in the background") });

  await vi.waitFor(() => expect(held).toHaveLength(1), { timeout: 120_000 });
  held[0]?.();
  const later = async () =>
    expect((await dgrHook(repository.root, ["--hook"])).stderr).toContain("small, a language model, claims");
  await vi.waitFor(later, { timeout: 120_000, interval: 1000 });
  const push = await run(repository.root, ["git", "push", "origin", "main"]);
  expect([push.status, push.stdout + push.stderr, server.requests.length]).toEqual([
    1,
    expect.stringContaining("src/averaging.py:3"),
    2,
  ]);
});

test("the Action's comment holds the claim as text, the runs, the witness and the suggestion", async () => {
  const github = await startGitHub(BASE);
  const pull = github.openPull({ "src/schedule.py": HEAD["src/schedule.py"] });
  const hostile = {
    ...WRONG_SIGN,
    claim: "@team see <img src=x> [this](http://x.invalid)\n::error::x",
    witness: `${WRONG_SIGN.witness}# \`\`\`</details>\n`,
  };
  const server = await llmServer(suspects([hostile]), judges());
  const inputs = { "llm-review": "true", "llm-model": "small", "llm-url": server.url };
  const { status, log, summary } = await Job.forPull(github, pull).step(inputs);
  expect([status, server.requests[0]?.headers.authorization], log).toEqual([0, undefined]);
  expect(log).not.toMatch(/^::error::x/m);
  expect(summary).toMatch(/Asked `small`: 2 requests, about [\d,]+ tokens/);
  await expect(textOf(github.threads(pull)[0])).toMatchFileSnapshot("comment.snap.md");
});
