// Fetches what the tests of the Action, the App and the environments need, when it is missing. They call this themselves.
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const CACHE = fileURLToPath(new URL("../node_modules/.cache/dgr-hook-tools", import.meta.url));
const CONDA_PACKAGES = {
  bwrap: "bubblewrap",
  actionlint: "actionlint",
  act: "act",
  uv: "uv",
  pixi: "pixi",
  micromamba: "micromamba",
};
// Not a dependency: it unpacks to 400 MB, of which one file is needed.
const OPENAPI = { name: "@octokit/openapi@24.0.0", file: "package/generated/api.github.com.json" };

function locate(program) {
  return spawnSync("sh", ["-c", 'command -v "$0"', program], { encoding: "utf8" }).stdout.trim() || undefined;
}

/** Fills a folder beside the final one and renames it, since several test files may ask at once. */
function cached(name, fill) {
  const folder = join(CACHE, name);
  if (existsSync(folder)) return folder;
  mkdirSync(CACHE, { recursive: true });
  const draft = mkdtempSync(`${folder}-`);
  try {
    fill(draft);
    renameSync(draft, folder);
  } catch (error) {
    if (!existsSync(folder)) throw error;
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

/** The folder that holds one of those programs: one on PATH, or else one from conda-forge. */
export function folderOfProgram(program) {
  const installed = locate(program);
  if (installed) return dirname(installed);
  const name = CONDA_PACKAGES[program];
  const folder = cached(name, (draft) => {
    const conda = ["micromamba", "mamba", "conda"].find(locate);
    if (!conda)
      throw new Error(`this test needs ${name}: install it, or micromamba to have it fetched from conda-forge`);
    const options = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge"];
    execFileSync(conda, ["create", ...options, "--prefix", join(draft, "prefix"), name], { stdio: "pipe" });
  });
  return join(folder, "prefix/bin");
}

/** The path of GitHub's OpenAPI description. */
export function openApiFile() {
  const folder = cached(OPENAPI.name.replace(/\W+/g, "-").slice(1), (draft) => {
    const archive = execFileSync("npm", ["pack", "--silent", OPENAPI.name], { cwd: draft, encoding: "utf8" }).trim();
    execFileSync("tar", ["-xzf", archive, OPENAPI.file], { cwd: draft });
    rmSync(join(draft, archive));
  });
  return join(folder, OPENAPI.file);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  console.log([...Object.keys(CONDA_PACKAGES).map(folderOfProgram), openApiFile()].join("\n"));
}
