/** Runs the author's code under bubblewrap. It sees only what is listed here, so no list of secrets has to be right. */
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { execa } from "execa";
import type { Confine, Interpreter } from "./interpreter.ts";

const ISOLATION = [
  ...["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"],
  ...["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp", "--setenv", "DGR_UNDER_BUBBLEWRAP", "1"],
];

// By name, not all of /usr and /etc: `etc` and `src` folders hold package indexes' passwords and people's projects.
const SYSTEM = [
  ...["bin", "sbin", "lib", "lib32", "lib64"].flatMap((name) => [`/${name}`, `/usr/${name}`, `/usr/local/${name}`]),
  ...["/usr/libexec", "/usr/include", "/usr/share", "/usr/local/cuda", "/usr/local/nvidia", "/opt/rocm"],
  ...["/nix/store", "/sys", "/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime", "/etc/passwd", "/etc/group"],
];

// An environment's own folder also holds pip.conf or .condarc.
const ENVIRONMENT = ["bin", "lib", "lib64", "include", "share", "targets", "pyvenv.cfg"];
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

/** The folder of the executable and of each link on the way to it. */
function foldersOnTheWayTo(executable: string): string[] {
  const folders = [dirname(executable)];
  for (let path = executable; lstatSync(path).isSymbolicLink(); folders.push(dirname(path))) {
    path = resolve(realpathSync(dirname(path)), readlinkSync(path));
  }
  return folders;
}

/** A virtual environment, and the installation from which it was made. */
function interpreterPaths(executable: string): string[] {
  const config = join(dirname(dirname(executable)), "pyvenv.cfg");
  const home = existsSync(config) ? /^home *= *(.+?)\s*$/m.exec(readFileSync(config, "utf8"))?.[1] : undefined;
  const prefixes = [...foldersOnTheWayTo(executable), ...(home ? [home] : [])].map((folder) => dirname(folder));
  return prefixes.flatMap((prefix) => ENVIRONMENT.map((name) => join(prefix, name)));
}

/** Those that an interpreter or a GPU's libraries may need. Any other folder there could hold anything. */
function libraryFolders(): string[] {
  const folders = process.env.LD_LIBRARY_PATH?.split(":") ?? [];
  return folders
    .filter((folder) => isAbsolute(folder))
    .map((folder) => resolve(folder))
    .filter((folder) => /\/lib(32|64)?(\/[\w.-]+)?$/.test(folder));
}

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
  const visible = [...SYSTEM, ...interpreterPaths(path), ...libraryFolders()];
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
