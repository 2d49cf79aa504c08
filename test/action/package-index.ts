/** A package index in a folder, with stand-ins that are as picky about Python and NumPy as the real ones. */
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { strToU8, zipSync } from "fflate";
import { temporaryFolder } from "../support/repository.ts";

export interface Wheel {
  name: string;
  version: string;
  /** Such as `cp311`. */
  python?: string;
  requires?: string[];
  code?: string;
}

/** Returns its URL. */
export function packageIndex(wheels: readonly Wheel[]): string {
  const root = temporaryFolder();
  for (const { name, version, python = "py3", requires = [], code = "" } of wheels) {
    const stem = `${name.replaceAll("-", "_")}-${version}`;
    const fields = ["Metadata-Version: 2.1", `Name: ${name}`, `Version: ${version}`];
    const files = {
      [`${name.replace(/-cpu$/, "")}.py`]: code,
      [`${stem}.dist-info/METADATA`]: [...fields, ...requires.map((each) => `Requires-Dist: ${each}`)].join("\n"),
      [`${stem}.dist-info/WHEEL`]: `Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: ${python}-none-any\n`,
    };
    const record = `${stem}.dist-info/RECORD`;
    files[record] = [...Object.keys(files), record].map((path) => `${path},,\n`).join("");
    const file = `${stem}-${python}-none-any.whl`;
    mkdirSync(join(root, name), { recursive: true });
    const entries = Object.entries(files).map(([path, text]) => [path, strToU8(text)]);
    writeFileSync(join(root, name, file), zipSync(Object.fromEntries(entries)));
    appendFileSync(join(root, name, "index.html"), `<a href="${file}">${file}</a>\n`);
  }
  return pathToFileURL(root).href;
}
