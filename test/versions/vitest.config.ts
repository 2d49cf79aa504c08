import { defineConfig } from "vitest/config";
import usual from "../../vitest.config.ts";

/** For `npm run test:versions`. Only `*.test.ts` is in the usual suite too: the others could not fail there. */
const include = [
  `test/versions/*.{test,both,${process.env.DGR_VERSION_SET}}.ts`,
  "test/frameworks/{jax,keras}.test.ts",
];

export default defineConfig({ test: { ...usual.test, include } });
