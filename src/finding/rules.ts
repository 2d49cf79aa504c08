import { apiRules } from "./rules/api.ts";
import { sourceRules } from "./rules/source.ts";
import { traceRules } from "./rules/trace.ts";

export const RULES = { ...sourceRules, ...apiRules, ...traceRules };
export type RuleName = keyof typeof RULES;
