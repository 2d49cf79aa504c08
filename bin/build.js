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
    const isModule = bundler.initialOptions.format === "esm";
    bundler.onResolve(
      { filter: /^(probot|openai|undici|bottleneck|@octokit\/)/ },
      async ({ path, resolveDir, pluginData }) => {
        if (pluginData) return undefined;
        const kind = isModule ? "import-statement" : "require-call";
        const found = await bundler.resolve(path, { kind, resolveDir, pluginData: true });
        if (found.errors.length > 0) return found;
        return { path: isModule ? pathToFileURL(found.path).href : found.path, external: true };
      },
    );
  },
};

/** Libraries that most runs do without get files of their own, so that the main script is quick to load. */
const SELDOM_USED = ["execa", "yaml"];
const loadOnDemand = {
  name: "load-on-demand",
  setup(bundler) {
    bundler.onResolve({ filter: new RegExp(`^(${SELDOM_USED.join("|")})$`) }, ({ path, kind }) =>
      kind === "entry-point" ? undefined : { path: `./${path}.cjs`, external: true },
    );
  },
};

/** The launcher runs these commands from the ES module. */
const leaveOutGitHub = {
  name: "leave-out-github",
  setup(bundler) {
    bundler.onResolve({ filter: /\/(app\/\w+|action\/main)\.ts$/ }, ({ kind }) =>
      kind === "dynamic-import" ? { external: true } : undefined,
    );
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
  const script = {
    ...common,
    entryPoints: {
      shortcut: "src/cli/shortcut.ts",
      main: "src/cli/main.ts",
      ...Object.fromEntries(SELDOM_USED.map((name) => [name, name])),
    },
    format: "cjs",
    outExtension: { ".js": ".cjs" },
    // A script that comes from the code cache cannot use `import`.
    supported: { "dynamic-import": false },
    define: { ...common.define, "import.meta.url": JSON.stringify(pathToFileURL(join(packageRoot, "bin/")).href) },
    // Its ES module declares a `require` of its own.
    alias: { "web-tree-sitter": require.resolve("web-tree-sitter") },
    minifyWhitespace: true,
    lineLimit: 200,
    legalComments: "none",
    plugins: [leaveInPlace, loadOnDemand, leaveOutGitHub],
  };
  const module = {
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
  };
  await Promise.all([build(script), build(module)]);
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
