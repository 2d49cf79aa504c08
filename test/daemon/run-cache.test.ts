import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { memoryTree } from "../../src/change/file-tree.ts";
import type { Interpreter } from "../../src/environment/interpreter.ts";
import { passed, type Run, skippedRun } from "../../src/trace/protocol.ts";
import { RunCache } from "../../src/trace/run-cache.ts";
import { Snapshots } from "../../src/trace/snapshots.ts";
import { Tracer } from "../../src/trace/tracer.ts";
import { testInterpreter } from "../support/python.ts";
import { temporaryFolder } from "../support/repository.ts";
import { net } from "./residents.ts";

const build = { framework: "pytorch", path: "net.py", name: "Net" };
const timedOut = skippedRun(build, { kind: "stopped", reason: "it passed the time limit of 60 s" });
const run: Run = { ...timedOut, traces: timedOut.traces.map(({ skipped, ...trace }) => trace) };
const interpreter: Interpreter = { path: "python", packages: new Map([["torch", "2.5.0"]]) };
let folder: string;

beforeEach(() => {
  const cache = temporaryFolder();
  folder = join(cache, "runs");
  vi.stubEnv("DGR_CACHE_DIR", cache);
  vi.stubEnv("CI", "");
  onTestFinished(() => void vi.unstubAllEnvs());
});

test("a run is found again only in the same world", () => {
  const site = join(temporaryFolder(), "site-packages");
  mkdirSync(site);
  const installed = { ...interpreter, folders: [site] };
  new RunCache(installed).set("job", run);
  vi.stubEnv("OLDPWD", "/elsewhere");
  expect(new RunCache(installed).get("job")).toEqual(run);
  expect(new RunCache(installed).get("another job")).toBeUndefined();
  expect(new RunCache({ ...installed, packages: new Map([["torch", "2.6.0"]]) }).get("job")).toBeUndefined();
  vi.stubEnv("NET_WIDTH", "9");
  expect(new RunCache(installed).get("job")).toBeUndefined();
  vi.stubEnv("NET_WIDTH", undefined);
  expect(new RunCache(installed).get("job")).toEqual(run);
  utimesSync(site, 1, 1);
  expect(new RunCache(installed).get("job")).toBeUndefined();
});

test("any file of the snapshot changes its digest", async () => {
  const trees = [{ "a.py": "1" }, { "a.py": "2" }, { "b.py": "1" }, { "a.py": "1", "words.txt": "" }] as const;
  const digests = trees.map((files) =>
    new Snapshots("", { base: memoryTree(files), head: memoryTree() }).digest("base"),
  );
  expect(new Set(await Promise.all(digests)).size).toBe(trees.length);
});

test("time-outs are not kept, and damaged entries are not believed", () => {
  const cache = new RunCache(interpreter);
  cache.set("slow", timedOut);
  expect(cache.get("slow")).toBeUndefined();
  cache.set("job", run);
  const file = join(folder, readdirSync(folder).join());
  const intact = readFileSync(file, "utf8");
  for (const damaged of ["", intact.slice(0, -5), intact.replace('"Net"', '"Not"'), "\0".repeat(intact.length)]) {
    writeFileSync(file, damaged);
    expect(cache.get("job")).toBeUndefined();
  }
});

test("it keeps within its size, and does without a folder that cannot be made", () => {
  const cache = new RunCache(interpreter, 2000);
  for (let job = 0; job < 20; job++) cache.set(job, run);
  const bytes = readdirSync(folder).reduce((sum, name) => sum + readFileSync(join(folder, name)).length, 0);
  expect(bytes).toBeGreaterThan(1000);
  expect(bytes).toBeLessThanOrEqual(2000);

  vi.stubEnv("DGR_CACHE_DIR", join(folder, readdirSync(folder)[0] ?? ""));
  const homeless = new RunCache(interpreter);
  homeless.set("job", run);
  expect(homeless.get("job")).toBeUndefined();
});

test("base is run once, unless it reads a file outside its snapshot", async () => {
  const outside = join(temporaryFolder(), "width.txt");
  writeFileSync(outside, "8");
  const base = memoryTree({ "net.py": net(), "reader.py": net(`int(open(${JSON.stringify(outside)}).read())`) });
  const options = { interpreter: await testInterpreter(), device: "cpu", limits: { seconds: 120, memoryMb: 4096 } };
  const tracer = new Tracer({ base, head: base, files: [], everything: false }, [], options);
  onTestFinished(() => tracer.close());
  const calls = [{ key: "Net", subject: "Net", inputs: { x: { shape: [2, 4] } } }];
  const reader = { build: { ...build, path: "reader.py" }, calls };
  expect((await tracer.run("base", reader)).traces.map(passed)).toEqual([true, true]);
  writeFileSync(outside, "9");
  expect((await tracer.run("base", reader)).traces.map(passed)).toEqual([true, false]);

  const first = await tracer.run("base", { build, calls });
  await tracer.close();
  expect(await tracer.run("base", { build, calls })).toEqual(first);
});
