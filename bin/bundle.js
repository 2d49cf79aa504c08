// The package ships as TypeScript and is bundled on first use, because an install script would break git installs.
import { createRequire } from "node:module";
import { homedir, tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

// Importing node:fs as a module loads its promises and streams too, which the quickest runs have no time for.
const { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync } = createRequire(import.meta.url)("node:fs");

const packageRoot = dirname(dirname(fileURLToPath(import.meta.url)));

function stampOf(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return `${path}:${stats?.size}:${stats?.ctimeMs}`;
  return readdirSync(path)
    .map((name) => stampOf(`${path}/${name}`))
    .join();
}

/** Two 32-bit FNV-style hashes. Loading node:crypto would take longer than the rest of this file. */
function shortHash(text) {
  let low = 0x811c9dc5;
  let high = 0x9e3779b9;
  for (let index = 0; index < text.length; index++) {
    low = Math.imul(low ^ text.charCodeAt(index), 0x01000193);
    high = Math.imul(high ^ (high >>> 15) ^ text.charCodeAt(index), 0x85ebca6b);
  }
  return [low, high].map((half) => (half >>> 0).toString(16).padStart(8, "0")).join("");
}

/** The same folder as `cacheFolder` in src/support/locations.ts, which cannot be loaded yet. */
function bundlesFolder() {
  const { DGR_CACHE_DIR, XDG_CACHE_HOME } = process.env;
  return join(DGR_CACHE_DIR || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "dgr-hook"), "bundles");
}

async function build(target) {
  const { buildBundle } = await import("./build.js");
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  await buildBundle(packageRoot, target);
}

/** The exports of src/cli/entry.ts, bundled anew whenever a source file changed. */
export async function loadBundle() {
  const stamp = ["src", "bin", "package.json"].map((name) => stampOf(join(packageRoot, name))).join();
  let folder = join(bundlesFolder(), shortHash(stamp));
  if (!existsSync(join(folder, "entry.mjs"))) {
    try {
      await build(folder);
    } catch (error) {
      if (!error.syscall) throw error;
      // The cache cannot be written, as in a container without a home.
      const scratch = mkdtempSync(join(tmpdir(), "dgr-hook-"));
      process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
      folder = join(scratch, "bundle");
      await build(folder);
    }
  }
  return import(pathToFileURL(join(folder, "entry.mjs")).href);
}
