import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { packageRoot } from "../src/support/locations.ts";
import { GENERATED_FILES } from "./generated-files.ts";

for (const [path, content] of Object.entries(GENERATED_FILES)) {
  writeFileSync(join(packageRoot, path), content);
  console.log(`wrote ${path}`);
}
