const { existsSync, mkdtempSync, readdirSync, renameSync, rmSync, statSync } = require("node:fs");
const { dirname, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const { build } = require("esbuild");

const KEPT_BUNDLES = 10;
const KEPT_MILLISECONDS = 60 * 60 * 1000;

/** Large libraries that a hook seldom needs stay where they are; some of them also read files beside themselves. */
const leaveInPlace = {
  name: "leave-in-place",
  setup(bundler) {
    bundler.onResolve({ filter: /^(probot|openai|@octokit\/)/ }, async ({ path, kind, resolveDir, pluginData }) => {
      if (pluginData) return undefined;
      const found = await bundler.resolve(path, { kind, resolveDir, pluginData: true });
      return found.errors.length > 0 ? found : { path: pathToFileURL(found.path).href, external: true };
    });
  },
};

async function bundleInto(packageRoot, outdir) {
  const common = {
    absWorkingDir: packageRoot,
    outdir,
    bundle: true,
    platform: "node",
    target: "node20",
    // Some libraries' `main` is a UMD file, whose requires a bundler cannot follow.
    mainFields: ["module", "main"],
    logLevel: "silent",
    define: { BUNDLED_PACKAGE_ROOT: JSON.stringify(packageRoot) },
  };
  await build({ ...common, entryPoints: ["src/cli/shortcut.ts"], format: "cjs", outExtension: { ".js": ".cjs" } });
  await build({
    ...common,
    entryPoints: ["src/cli/main.ts"],
    format: "esm",
    outExtension: { ".js": ".mjs" },
    splitting: true,
    // Bundled CommonJS libraries still call `require` for Node's own modules.
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
    plugins: [leaveInPlace],
  });
}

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
async function buildBundle(packageRoot, target) {
  const draft = mkdtempSync(`${target}-`);
  try {
    await bundleInto(packageRoot, draft);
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

module.exports = { buildBundle };
