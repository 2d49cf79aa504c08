// Compiling the bundle takes longer than checking a file, so V8's bytecode for the functions that ran is kept beside it.
const { readFileSync, renameSync, statSync, writeFileSync } = require("node:fs");
const { createRequire } = require("node:module");
const { dirname } = require("node:path");
const { Script } = require("node:vm");
const { shortHash } = require("./bundle.js");

const RENEW_MILLISECONDS = 60 * 60 * 1000;

function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** V8 checks a cache's version and length but not its bytes, so it must never be half-written. */
function save(script, path) {
  const draft = `${path}-${process.pid}`;
  writeFileSync(draft, script.createCachedData(), { flush: true });
  renameSync(draft, path);
}

/** Each set of flags has its own cache, since it runs other functions. */
function requireCached(filename, args) {
  const flags = args.filter((word) => word.startsWith("--")).map((word) => word.split("=")[0]);
  const path = `${filename}.${shortHash([process.version, ...flags].join())}`;
  const cachedData = attempt(() => readFileSync(path));
  const source = `(function (module, exports, require, __filename, __dirname) {${readFileSync(filename, "utf8")}\n})`;
  const script = new Script(source, { filename, cachedData });
  // Renewing adds the functions that only later runs needed.
  const isFresh =
    cachedData && !script.cachedDataRejected && attempt(() => Date.now() - statSync(path).mtimeMs) < RENEW_MILLISECONDS;
  if (!isFresh) process.once("exit", () => attempt(() => save(script, path)));
  const loaded = { exports: {} };
  script.runInThisContext()(loaded, loaded.exports, createRequire(filename), filename, dirname(filename));
  return loaded.exports;
}

module.exports = { requireCached };
