import type { Rule } from "../rule.ts";

const QUIET =
  "The rule stays quiet under a version or `hasattr` guard, inside a `try` that would catch the failure, " +
  "and for anything that the project defines or patches itself.";

export const apiRules = {
  "unknown-api": {
    severity: "error",
    summary: "A name that the project's version of the library does not have.",
    explanation: `The name is misspelt, lives in another module, belongs to another framework, or came in a later release. ${QUIET}`,
    example: { broken: "x = torch.nn.functional.flatten(x, 1)", fixed: "x = torch.flatten(x, 1)" },
  },
  "removed-api": {
    severity: "error",
    summary: "A name or hook that the library had and has dropped.",
    explanation: `A change that moves a pin is checked for these in the whole repository. ${QUIET}`,
    example: { broken: "from transformers import AdamW", fixed: "from torch.optim import AdamW" },
  },
  "wrong-arguments": {
    severity: "error",
    summary: "A call with an unknown, missing, doubled or surplus argument.",
    explanation: `The call fits none of the function's overloads. Nothing counts as missing where a call spreads \`*args\` or \`**kwargs\`. ${QUIET}`,
    example: { broken: "ReduceLROnPlateau(optimizer, verbose=True)", fixed: "ReduceLROnPlateau(optimizer)" },
  },
  "unknown-option": {
    severity: "error",
    summary: "A string that the parameter does not accept.",
    explanation: "The accepted strings were found by calling each release of the library with them.",
    example: { broken: 'nn.MSELoss(reduction="average")', fixed: 'nn.MSELoss(reduction="mean")' },
  },
  "not-callable": {
    severity: "error",
    summary: "A module or property is called, or a layer's class is called as if it were the layer.",
    explanation:
      "A Python module such as `torch.utils.checkpoint` holds the function, and `nn.ReLU` must be built before it takes a tensor.",
    example: { broken: "torch.utils.checkpoint(block, x)", fixed: "torch.utils.checkpoint.checkpoint(block, x)" },
  },
  "conflicting-arguments": {
    severity: "error",
    summary: "Constant arguments that the library refuses together.",
    explanation:
      "Constants are followed through names, imports, dataclasses and the project's own constructors. " +
      "The finding sits on the constant that the change edited.",
    example: { broken: "nn.MultiheadAttention(100, 8)", fixed: "nn.MultiheadAttention(96, 8)" },
  },
  "deprecated-api": {
    severity: "note",
    summary: "A name that still works, and that the library plans to drop.",
    explanation: "It comes with no patch, since the code is not broken.",
    example: { broken: "torch.cuda.amp.autocast()", fixed: 'torch.amp.autocast("cuda")' },
  },
} satisfies Record<string, Rule>;
