import { configurationJsonSchema } from "../src/config/schema.ts";
import { ruleManual } from "../src/report/rule-pages.ts";
import { decisionManual } from "./decision-pages.ts";
import { runnerProtocol } from "./runner-protocol.ts";

/** The files that `npm run generate` writes, and that a test compares with what is committed. */
export const GENERATED_FILES: Record<string, string> = {
  "docs/rules.md": ruleManual(),
  "docs/decisions.md": decisionManual(),
  "docs/dgr.schema.json": configurationJsonSchema(),
  "runner/dgr_runner/protocol.py": runnerProtocol(),
};
