import { configurationJsonSchema } from "../src/config/schema.ts";
import { ruleManual } from "../src/report/rule-pages.ts";

/** The files that `npm run generate` writes, and that a test compares with what is committed. */
export const GENERATED_FILES: Record<string, string> = {
  "docs/rules.md": ruleManual(),
  "docs/dgr.schema.json": configurationJsonSchema(),
};
