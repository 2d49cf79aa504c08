// The package ships as TypeScript and is bundled on first use, because an install script would break git installs.
const { existsSync, mkdtempSync, readdirSync, rmSync, statSync } = require("node:fs");
const { basename, dirname, join } = require("node:path");

const packageRoot = dirname(__dirname);

function stampOf(path) {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return String(stats?.ctimeMs);
  return readdirSync(path).reduce((stamp, name) => stamp + stampOf(`${path}/${name}`), String(stats.ctimeMs));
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
  return join(
    DGR_CACHE_DIR || join(XDG_CACHE_HOME || join(require("node:os").homedir(), ".cache"), "dgr-hook"),
    "bundles",
  );
}

/** By its words, since esbuild's errors have no code. */
const isDiskFull = (error) => /no space left|quota exceeded|not enough space/i.test(error.message);

function build(target) {
  return require("./place-bundle.js").placeBundle(packageRoot, target);
}

/** The folder of the bundle, which is built anew whenever a source file changed. */
async function findBundle() {
  // An installed copy changes only as a whole.
  const isInstalled = basename(dirname(packageRoot)) === "node_modules";
  const watched = isInstalled ? ["package.json"] : ["package.json", "bin", "src"];
  const stamp = packageRoot + watched.map((name) => stampOf(join(packageRoot, name))).join();
  let folder = join(bundlesFolder(), shortHash(stamp));
  if (!existsSync(join(folder, "main.mjs"))) {
    try {
      await build(folder);
    } catch (error) {
      if (!error.syscall && !isDiskFull(error)) throw error;
      // The cache cannot be written, as in a container without a home.
      const scratch = mkdtempSync(join(require("node:os").tmpdir(), "dgr-hook-"));
      process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));
      folder = join(scratch, "bundle");
      await build(folder);
    }
  }
  return folder;
}

module.exports = { findBundle, isDiskFull, packageRoot, shortHash };
