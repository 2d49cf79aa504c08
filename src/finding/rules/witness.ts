import type { Rule } from "../rule.ts";

export const witnessRules = {
  "witness-fails": {
    severity: "warning",
    summary: "An assertion in a witness fails because of the change.",
    explanation:
      "A [witness](witnesses.md) is a small test that you, an agent or a language model wrote. It is reported when it " +
      "passed before the change, or when the code is new and a patch to it makes the witness pass. " +
      "Where the project's code raises in a witness, the rule is `runtime-error` or `shape-mismatch`.",
    example: {
      broken: "noise = (x0 - scale * x) / spread  # the witness: assert_close(noise, added)",
      fixed: "noise = (scale * x - x0) / spread",
    },
  },
} satisfies Record<string, Rule>;
