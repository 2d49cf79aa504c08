/** The static check against pyright on one file, and its growth with the number of files. */
import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { packageRoot } from "../src/support/locations.ts";

const RUNS = 5;
const python = resolve(process.argv[2] ?? join(packageRoot, ".venv/bin/python"));
// A real model file that every environment with torchvision has, made to stand alone, with one fault to find and patch.
const resnet = execFileSync(python, [
  "-c",
  "import importlib.util as u; print(u.find_spec('torchvision').submodule_search_locations[0])",
]);
const model = readFileSync(join(resnet.toString().trim(), "models/resnet.py"), "utf8")
  .replace(/^from \.\./gm, "from torchvision.")
  .replace(/^from \./gm, "from torchvision.models.")
  .replace("nn.ReLU(inplace=True)", "nn.ReLU(in_place=True)");

interface Cost {
  wall: number;
  cpu: number;
}

/** Seconds for one run, which must report the fault. */
function measure(cwd: string, command: string[]): Cost {
  const timed = 'TIMEFORMAT="%R %U %S"; time "$@"';
  const { stdout, stderr } = spawnSync("bash", ["-c", timed, "-", process.execPath, ...command], {
    cwd,
    encoding: "utf8",
  });
  if (!stdout.includes("in_place")) throw new Error(`${command[0]} did not find the fault: ${stdout}${stderr}`);
  const [wall = 0, user = 0, system = 0] = stderr.trim().split("\n").at(-1)?.split(" ").map(Number) ?? [];
  return { wall, cpu: user + system };
}

function median(costs: Cost[]): Cost {
  const middle = (key: keyof Cost): number =>
    costs.map((cost) => cost[key]).sort((a, b) => a - b)[costs.length >> 1] ?? 0;
  return { wall: middle("wall"), cpu: middle("cpu") };
}

function repository(files: number): string {
  const root = mkdtempSync(join(tmpdir(), "dgr-bench-"));
  process.on("exit", () => rmSync(root, { recursive: true, force: true }));
  // The texts differ, since equal ones are parsed only once.
  for (let index = 0; index < files; index++) writeFileSync(join(root, `model${index}.py`), `${model}# ${index}\n`);
  execFileSync("git", ["init", "--quiet"], { cwd: root });
  execFileSync("git", ["add", "."], { cwd: root });
  return root;
}

const dgrHook = [join(packageRoot, "bin/dgr-hook.js"), "--no-trace", "--python", python];
const pyright = [join(packageRoot, "node_modules/pyright/index.js"), "--pythonpath", python, "model0.py"];
const one = repository(1);
const subjects: [string, string, string[]][] = [
  ["pyright, 1 file", one, pyright],
  ["dgr-hook, 1 file", one, dgrHook],
  ["dgr-hook, 5 files", repository(5), dgrHook],
  ["dgr-hook, 50 files", repository(50), dgrHook],
];
// The first run may build the bundle. The median leaves out pyright's coldest run.
measure(one, dgrHook);
// The subjects take turns, so that a change in the machine's load falls on all of them.
const rounds = Array.from({ length: RUNS }, () => subjects.map(([, root, command]) => measure(root, command)));
const costs = subjects.map((_, index) => median(rounds.map((round) => round[index] as Cost)));

function ratio(slower: number, faster: number): string {
  const [a, b] = [costs[slower] as Cost, costs[faster] as Cost];
  return `${(a.wall / b.wall).toFixed(1)}x by the clock, ${(a.cpu / b.cpu).toFixed(1)}x in CPU time`;
}

for (const [index, { wall, cpu }] of costs.entries()) {
  console.log(`${subjects[index]?.[0].padEnd(20)} ${wall.toFixed(2)} s, ${cpu.toFixed(2)} s of CPU`);
}
console.log(`pyright / dgr-hook:  ${ratio(0, 1)}\n50 / 5 files:        ${ratio(3, 2)}`);
