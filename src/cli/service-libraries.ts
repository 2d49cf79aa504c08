/** The App and the Action need libraries that are larger than all the rest, so the hook's users never install them. */
import { cpSync, existsSync, mkdtempSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { execa } from "execa";
import { UserError } from "../support/errors.ts";
import { bundleFolder, packageRoot } from "../support/locations.ts";
import { say } from "./terminal.ts";

const SERVICES = join(packageRoot, "services");

const holdsLibraries = (modules: string): boolean => existsSync(join(modules, "probot/package.json"));

/** The npm that came with this Node, since the wheel's is not on PATH. */
function npmCommand(): [string, ...string[]] {
  const folders = ["../lib", "lib", "."].map((folder) => join(dirname(process.execPath), folder));
  const script = folders.map((folder) => join(folder, "node_modules/npm/bin/npm-cli.js")).find(existsSync);
  return script ? [process.execPath, script] : ["npm"];
}

async function installInto(folder: string): Promise<void> {
  say("installing the libraries of the App and the Action, once");
  for (const file of ["package.json", "package-lock.json"]) cpSync(join(SERVICES, file), join(folder, file));
  const [program, ...start] = npmCommand();
  const args = [...start, "ci", "--prefix", folder, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
  const { failed, stderr, shortMessage } = await execa(program, args, { cwd: folder, reject: false });
  if (!failed) return;
  const cause = stderr.split("\n").slice(0, 3).join(" ") || shortMessage;
  throw new UserError(`npm could not install them (${cause}); \`npm ci\` in ${SERVICES} does the same ahead of time`);
}

/** Puts them where the bundle's imports look: those that were installed ahead of time, else the locked versions. */
export async function provideServiceLibraries(): Promise<void> {
  if (!bundleFolder) return;
  const target = join(bundleFolder, "node_modules");
  if (holdsLibraries(target)) return;
  const draft = mkdtempSync(`${target}-`);
  try {
    const installed = [SERVICES, packageRoot].map((folder) => join(folder, "node_modules")).find(holdsLibraries);
    if (installed) symlinkSync(installed, join(draft, "node_modules"), "junction");
    else await installInto(draft);
    // Another process may have been quicker, or a link may have lost what it pointed to.
    if (!holdsLibraries(target)) rmSync(target, { recursive: true, force: true });
    renameSync(join(draft, "node_modules"), target);
  } catch (error) {
    if (!holdsLibraries(target)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
