#!/usr/bin/env node
const { join } = require("node:path");
const { findBundle } = require("./bundle.js");

// The libraries of these commands exist only as ES modules.
const GITHUB_COMMANDS = ["app", "action"];

async function start(args) {
  const bundle = await findBundle();
  if (await require(join(bundle, "shortcut.cjs")).answerAtOnce(args)) return 0;
  const { runCommandLine } = args.some((word) => GITHUB_COMMANDS.includes(word))
    ? await import(require("node:url").pathToFileURL(join(bundle, "main.mjs")).href)
    : require("./code-cache.js").requireCached(join(bundle, "main.cjs"), args);
  return runCommandLine(args);
}

function fail(reason) {
  process.stderr.write(`dgr-hook: ${reason}\n`);
  process.exitCode = 2;
}

// Node exits with 0 when it runs out of work while a promise is pending, which must not look like a pass.
const stalled = () => fail("internal error: the run ended without a result");
process.once("beforeExit", stalled);
start(process.argv.slice(2))
  .then((status) => {
    process.exitCode = status;
  })
  .catch((error) => fail(`could not start: ${error.message}`))
  .finally(() => process.off("beforeExit", stalled));
