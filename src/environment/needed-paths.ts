import { existsSync, lstatSync, readFileSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, resolve } from "node:path";

// By name, not all of /usr and /etc: `etc` and `src` folders hold package indexes' passwords and people's projects.
const SYSTEM = [
  ...["bin", "sbin", "lib", "lib32", "lib64"].flatMap((name) => [`/${name}`, `/usr/${name}`, `/usr/local/${name}`]),
  ...["/usr/libexec", "/usr/include", "/usr/share", "/usr/local/cuda", "/usr/local/nvidia", "/opt/rocm"],
  ...["/nix/store", "/sys", "/etc/ld.so.cache", "/etc/alternatives", "/etc/localtime", "/etc/passwd", "/etc/group"],
];

// An environment's own folder also holds pip.conf or .condarc.
const ENVIRONMENT = ["bin", "lib", "lib64", "include", "share", "targets", "pyvenv.cfg"];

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

/** All that an interpreter must be able to read. None of it is a place for secrets. */
export function pathsNeededBy(executable: string): string[] {
  return [...SYSTEM, ...interpreterPaths(executable), ...libraryFolders()];
}
