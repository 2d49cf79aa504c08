import type { Rule } from "../rule.ts";

export const apiRules = {} satisfies Record<string, Rule>;
