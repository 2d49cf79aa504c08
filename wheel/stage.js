// Lays the wheel's copy of the package out in a new folder: `node wheel/stage.js FOLDER`. The checkout stays as it is.
import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const checkout = dirname(dirname(fileURLToPath(import.meta.url)));
const target = process.argv[2];
const building = `${target}-build`;

const SOURCES = ["package.json", "package-lock.json", "bin", "src", "services/package.json"];
const SHIPPED = [
  ...["package.json", "bin", "runner", "apidb", "app.yml", "docs/dgr.schema.json"],
  ...["services/package.json", "services/package-lock.json"],
];
/** Read when they are needed, so no bundle holds them. */
const UNBUNDLED = [
  "iconv-lite",
  "safer-buffer",
  "web-tree-sitter/web-tree-sitter.wasm",
  "tree-sitter-python/tree-sitter-python.wasm",
].map((path) => `node_modules/${path}`);

function copy(from, to, paths) {
  const filter = (path) => basename(path) !== "__pycache__";
  for (const path of paths) cpSync(join(from, path), join(to, path), { recursive: true, filter });
}

function installLibraries() {
  const npm = ["../lib", "lib", "."]
    .map((folder) => join(dirname(process.execPath), folder, "node_modules/npm/bin/npm-cli.js"))
    .find(existsSync);
  const flags = ["--omit=dev", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund", "--loglevel=error"];
  execFileSync(process.execPath, [npm, "ci", "--prefix", building, ...flags], { cwd: building, stdio: "inherit" });
}

/** The bundle holds these libraries' code, so their licences go with it. */
function licences() {
  const { packages } = JSON.parse(readFileSync(join(building, "package-lock.json"), "utf8"));
  return Object.entries(packages)
    .filter(([folder]) => folder && existsSync(join(building, folder)))
    .map(([folder, { version, license }]) => {
      const files = readdirSync(join(building, folder)).filter((name) => /^licen[cs]e/i.test(name));
      const texts = files.map((name) => readFileSync(join(building, folder, name), "utf8"));
      return [`== ${folder.split("node_modules/").at(-1)} ${version} (${license})`, ...texts].join("\n\n");
    })
    .join("\n\n");
}

copy(checkout, building, SOURCES);
installLibraries();
copy(checkout, target, SHIPPED);
copy(building, target, UNBUNDLED);
await createRequire(import.meta.url)(join(building, "bin/build.js")).bundleInto(building, join(target, "bundle"));
writeFileSync(join(target, "THIRD-PARTY-LICENCES.txt"), licences());
