/** Runs the author's code under bubblewrap. It sees only what is listed here, so no list of secrets has to be right. */
import { existsSync, readdirSync } from "node:fs";
import { resolve } from "node:path";
import { execa } from "execa";
import type { Confine, Interpreter } from "./interpreter.ts";
import { pathsNeededBy } from "./needed-paths.ts";

const ISOLATION = [
  ...["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"],
  ...["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--setenv", "DGR_UNDER_BUBBLEWRAP", "1"],
];

const TIMEOUT_MS = 30_000;
const GPU_DEVICE = /^(nvidia.*|dri|kfd|dxg)$/;

const FIRST_START = `
import os, sys
print(sys.executable, flush=True)
try:
    if not os.path.exists("/dev/nvidia-uvm"):
        import ctypes
        ctypes.CDLL("libcuda.so.1").cuInit(0)
except Exception:
    pass
`;

export type Confinement = { confine: Confine } | { unavailable: string };

/** What is already visible through a folder above it is left out: bubblewrap cannot mount over a link. */
function readOnly(paths: readonly string[]): string[] {
  const present = [...new Set(paths)].filter((path) => existsSync(path));
  return present
    .filter((path) => !present.some((above) => path.startsWith(`${above}/`)))
    .flatMap((path) => ["--ro-bind", path, path]);
}

function gpuDevices(): string[] {
  return readdirSync("/dev")
    .filter((name) => GPU_DEVICE.test(name))
    .flatMap((name) => ["--dev-bind-try", `/dev/${name}`, `/dev/${name}`]);
}

/**
 * The program behind a shim, such as pyenv's, which would need its manager's files. It also starts the GPU's driver, if
 * there is one: that makes /dev/nvidia-uvm through a setuid helper, which cannot work under bubblewrap.
 */
async function executableOf(path: string): Promise<string> {
  const options = { reject: false, timeout: TIMEOUT_MS };
  const { failed, stdout } = await execa(path, ["-I", "-S", "-c", FIRST_START], options);
  return !failed && existsSync(stdout) ? stdout : path;
}

/** Proves that this interpreter starts under bubblewrap here, or says why it does not. */
export async function findConfinement(interpreter: Pick<Interpreter, "path">): Promise<Confinement> {
  if (process.platform !== "linux") return { unavailable: "bubblewrap needs Linux" };
  const located = await execa("sh", ["-c", "command -v bwrap"], { reject: false });
  if (located.failed) return { unavailable: "bubblewrap is not installed" };
  const path = await executableOf(interpreter.path);
  const visible = pathsNeededBy(path);
  const sandbox = (readable: readonly string[]): string[] => [
    resolve(located.stdout),
    ...ISOLATION,
    ...gpuDevices(),
    ...readOnly([...visible, ...readable]),
  ];

  const [program = "", ...args] = [...sandbox([]), "--", path, "-c", "import json"];
  const env = { LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH };
  const trial = await execa(program, args, { reject: false, extendEnv: false, env, cwd: "/", timeout: TIMEOUT_MS });
  if (trial.failed) {
    return { unavailable: `Python did not start under bubblewrap (${trial.stderr.split("\n")[0] || "no answer"})` };
  }
  const confine: Confine = (command, { readable, scratch }) => {
    const direct = command.map((word) => (word === interpreter.path ? path : word));
    return [...sandbox(readable), "--bind", scratch, scratch, "--", ...direct];
  };
  return { confine };
}
