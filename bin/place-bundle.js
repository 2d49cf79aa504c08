const { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } = require("node:fs");
const { dirname, join } = require("node:path");

const KEPT_BUNDLES = 10;
const KEPT_MILLISECONDS = 60 * 60 * 1000;

function removeOldBundles(folder) {
  const bundles = readdirSync(folder)
    .map((name) => join(folder, name))
    .map((path) => ({ path, age: Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) }))
    .sort((a, b) => a.age - b.age);
  for (const { path, age } of bundles.slice(KEPT_BUNDLES)) {
    if (age > KEPT_MILLISECONDS) rmSync(path, { recursive: true, force: true });
  }
}

/** Builds beside `target` and renames, so that a concurrent or killed build never leaves half a bundle there. */
async function placeBundle(packageRoot, target) {
  mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
  const draft = mkdtempSync(`${target}-`);
  try {
    // The wheel's bundle is copied, since code caches and the App's libraries get written beside it.
    const readyMade = join(packageRoot, "bundle");
    if (existsSync(readyMade)) cpSync(readyMade, draft, { recursive: true });
    else await require("./build.js").bundleInto(packageRoot, draft);
    const isBuilt = () => existsSync(join(target, "main.mjs"));
    try {
      if (existsSync(target) && !isBuilt()) rmSync(target, { recursive: true, force: true });
      renameSync(draft, target);
    } catch (error) {
      if (!isBuilt()) throw error;
    }
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  removeOldBundles(dirname(target));
}

module.exports = { placeBundle };
