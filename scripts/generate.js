import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { root } from "./setup.js";

const entryPoints = [join(root, "scripts/generated-files.ts")];
const { outputFiles } = await build({ entryPoints, bundle: true, format: "esm", platform: "node", write: false });
const { GENERATED_FILES } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
for (const [path, content] of Object.entries(GENERATED_FILES)) {
  writeFileSync(join(root, path), content);
  console.log(`wrote ${path}`);
}
