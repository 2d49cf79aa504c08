/** How long a commit waits, as ratios within one run. Usage: tsx bench/speed.ts [PYTHON] [ROUNDS] */
import { mkdtempSync, rmSync } from "node:fs";
import { loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { Report } from "../src/finding/report.ts";
import { packageRoot } from "../src/support/locations.ts";
import { type Cost, measure, median } from "./speed/cost.ts";
import { Repository, resnet, TRAINING_SCRIPT } from "./speed/repository.ts";

const FILES = 200;
const python = resolve(process.argv[2] ?? join(packageRoot, ".venv/bin/python"));
const rounds = Number(process.argv[3] ?? 5);
const home = mkdtempSync(join(tmpdir(), "dgr-bench-"));
const env = { ...process.env, XDG_RUNTIME_DIR: home, DGR_CACHE_DIR: join(home, "cache"), CI: "", DGR_DAEMON: "1" };
const dgrHook = [process.execPath, join(packageRoot, "bin/dgr-hook.js")];
const stop = (): unknown => measure([...dgrHook, "daemon", "stop"], home, env);
process.on("exit", () => {
  stop();
  rmSync(home, { recursive: true, force: true });
});

const small = new Repository(join(home, "small"), FILES);
const large = new Repository(join(home, "large"), 10 * FILES);
const trained = new Repository(join(home, "trained"), FILES);
trained.stage("train.py", TRAINING_SCRIPT);
let edits = 0;
const freshDropout = (): number => (1000 + ++edits) / 10_000;

/** Fails unless the model ran and the verdict was right, so that no time is won by skipping it. */
function check(repository: Repository, edit: "harmless" | "breaking"): Cost {
  const dropout = freshDropout();
  repository.stage("models/resnet.py", resnet({ dropout }));
  repository.commit();
  const head = resnet(edit === "breaking" ? { dropout, width: 640 } : { dropout: freshDropout() });
  repository.stage("models/resnet.py", head);
  const cost = measure([...dgrHook, "--python", python, "--format", "json"], repository.root, env);
  const { findings, models }: Report = JSON.parse(cost.output);
  const isPatched = JSON.stringify(findings[0]?.fix?.edits ?? []).includes("640");
  const hasPassed = models.some(({ name, status }) => name === "ResNet" && status === "passed");
  if (!(edit === "breaking" ? isPatched : hasPassed && findings.every(({ severity }) => severity === "note")))
    throw new Error(cost.output);
  return cost;
}

const runs = {
  "node -e 0": () => measure([process.execPath, "-e", "0"], home, env),
  "no deep-learning code": () => {
    small.commit();
    small.stage("README.md", `Edit ${++edits}\n`);
    return measure([...dgrHook, "--hook"], small.root, env);
  },
  "import torch": () => measure([python, "-c", "import torch"], home, env),
  cold: () => {
    stop();
    for (const name of ["runs", "bytecode"]) rmSync(join(env.DGR_CACHE_DIR, name), { recursive: true, force: true });
    return check(small, "harmless");
  },
  warm: () => check(small, "harmless"),
  "warm, with a patch": () => check(small, "breaking"),
  "warm, ten times the files": () => check(large, "harmless"),
  "warm, with a training script": () => {
    check(trained, "harmless"); // has the resident process import what the `meta` device needs
    return check(trained, "harmless");
  },
};
type Name = keyof typeof runs;
const TABLE: [Name, number | undefined, Name][] = [
  ["no deep-learning code", 2, "node -e 0"],
  ["cold", 2.5, "import torch"],
  ["warm", 1, "import torch"],
  ["warm, with a patch", 2, "import torch"],
  ["warm, ten times the files", 1.5, "warm"],
  ["warm, with a training script", undefined, "import torch"],
];

// Once unmeasured, which builds the bundle and fills the system's file cache. Then in turns, so that load hits all alike.
for (const repository of [small, large]) check(repository, "harmless");
const results = Array.from({ length: rounds }, () => new Map(Object.entries(runs).map(([name, run]) => [name, run()])));
const costOf = (name: Name): Cost => median(results.flatMap((round) => round.get(name) ?? []));

console.log(`Medians of ${rounds} rounds, at a load of ${loadavg()[0]?.toFixed(1)}\n`);
console.log("| run | wall s | CPU s | against | wall s | CPU s | wall ratio | CPU ratio | at most |");
console.log(`${"| --- ".repeat(9)}|`);
for (const [name, limit, yardstick] of TABLE) {
  const [own, other] = [costOf(name), costOf(yardstick)];
  const seconds = ({ wall, cpu }: Cost): string[] => [wall.toFixed(3), cpu.toFixed(3)];
  const ratios = [own.wall / other.wall, own.cpu / other.cpu].map((ratio) => ratio.toFixed(2));
  console.log(
    `| ${[name, ...seconds(own), yardstick, ...seconds(other), ...ratios, limit ?? "no limit"].join(" | ")} |`,
  );
  if (limit && own.wall > limit * other.wall) process.exitCode = 1;
}
