import type { Rule } from "../rule.ts";

export const sourceRules = {
  "syntax-error": {
    severity: "error",
    summary: "A changed Python file does not parse.",
    explanation: "Nothing in the file can be imported, so its API calls and models are not checked either.",
    example: { broken: "def forward(self, x)\n    return x", fixed: "def forward(self, x):\n    return x" },
  },
} satisfies Record<string, Rule>;
