import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";

export interface Cost {
  wall: number;
  cpu: number;
}

const TICKS_A_SECOND = 100;

/** The CPU time of the resident processes with a socket in the folder, and of their finished jobs. Linux only. */
function residentSeconds(folder: string): number {
  const ticks = (existsSync("/proc/self") ? readdirSync("/proc") : []).flatMap((pid) => {
    try {
      if (!readFileSync(`/proc/${pid}/cmdline`, "utf8").includes(`${folder}/dgr-`)) return [];
      return readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1]?.split(" ").slice(11, 15).map(Number) ?? [];
    } catch {
      return [];
    }
  });
  return ticks.reduce((sum, each) => sum + each, 0) / TICKS_A_SECOND;
}

/** Seconds for one command, with the work that a resident process did for it. */
export function measure(command: string[], cwd: string, env: NodeJS.ProcessEnv): Cost & { output: string } {
  const before = residentSeconds(env.XDG_RUNTIME_DIR ?? "");
  const timed = ["-c", 'TIMEFORMAT="%R %U %S"; time "$@"', "-", ...command];
  const { stdout, stderr } = spawnSync("bash", timed, { cwd, env, encoding: "utf8" });
  const [wall = 0, user = 0, system = 0] = stderr.trim().split("\n").at(-1)?.split(" ").map(Number) ?? [];
  return { wall, cpu: user + system + residentSeconds(env.XDG_RUNTIME_DIR ?? "") - before, output: stdout || stderr };
}

export function median(costs: readonly Cost[]): Cost {
  const middle = (key: keyof Cost): number =>
    costs.map((cost) => cost[key]).sort((a, b) => a - b)[costs.length >> 1] ?? 0;
  return { wall: middle("wall"), cpu: middle("cpu") };
}
