import type { Rule } from "../rule.ts";

const QUIET = "The rule stays quiet inside a `try` that would catch the failure, and on a line marked `# noqa`.";

export const readingRules = {
  "undefined-name": {
    severity: "error",
    summary: "A name that nothing defines, or that a module of the project no longer has.",
    explanation: `The line raises when it is reached, which may be hours into a run. A name that a star import, \`exec\` or \`globals()\` may bring is listed as skipped. ${QUIET}`,
    example: { broken: "steps = ceil(total / size)", fixed: "from math import ceil\n\nsteps = ceil(total / size)" },
  },
  "missing-attribute": {
    severity: "error",
    summary: "An attribute of one of the project's classes that nothing sets.",
    explanation: `Base classes, subclasses, registered buffers and stores from other files count as setting it. A class with \`__getattr__\` or an unknown base is not judged. ${QUIET}`,
    example: {
      broken: 'self.register_buffer("cos", cos)\n...\nreturn self.freqs[:length]',
      fixed: 'self.register_buffer("cos", cos)\n...\nreturn self.cos[:length]',
    },
  },
  "signature-mismatch": {
    severity: "error",
    summary: "A call that does not fit the project's own function, method or constructor.",
    explanation: `Calling a module counts as calling its \`forward\`. Where the signature changed and the call did not, the signature is the cause. A function under an unknown decorator is not judged. ${QUIET}`,
    example: {
      broken: "def decode(self, z, label): ...\n\nmodel.decode(sample)",
      fixed: "def decode(self, z, label): ...\n\nmodel.decode(sample, label)",
    },
  },
  "result-mismatch": {
    severity: "error",
    summary:
      "A caller unpacks more or fewer values than the project's function returns, or takes a tuple for a tensor.",
    explanation: `It is reported only if no path through the function fits. A tensor can be unpacked along its first axis, so one value counts only where it replaced a tuple. ${QUIET}`,
    example: {
      broken: "def forward(self, x):\n    return logits\n\nlogits, _ = model(x)",
      fixed: "def forward(self, x):\n    return logits\n\nlogits = model(x)",
    },
  },
  "shadowed-definition": {
    severity: "warning",
    summary: "A new function never runs, since a later one of the same name replaces it.",
    explanation: "Overloads, property setters, registered functions and notebooks are left alone.",
    example: {
      broken: "def load(self, name, channels=3): ...\n\ndef load(self, name): ...",
      fixed: "def load(self, name, channels=3): ...",
    },
  },
  "arguments-swapped": {
    severity: "warning",
    summary: "Two arguments of the project's own function stand in each other's place.",
    explanation:
      "Each is named like the other's parameter. Two tensors may be swapped on purpose, so it is reported only where " +
      "the parameters' defaults or annotations show different kinds of value.",
    example: {
      broken: "def loss(scores, pad_id, smoothing=False): ...\n\nloss(scores, smoothing, pad_id)",
      fixed: "def loss(scores, pad_id, smoothing=False): ...\n\nloss(scores, pad_id, smoothing)",
    },
  },
  "argument-ignored": {
    severity: "warning",
    summary: "A new option's value gets nowhere, or a function has a parameter's default written out in its place.",
    explanation:
      "An option is reported if nothing reads it, or the attribute or optimizer setting in which it is kept. One that " +
      "is only there to fit an interface is not. Of written defaults, numbers below 8 do not count, since those are " +
      "mostly axes, kernels and strides.",
    example: {
      broken: "def sample(count=16):\n    return torch.randn(16, 3)",
      fixed: "def sample(count=16):\n    return torch.randn(count, 3)",
    },
  },
  "result-dropped": {
    severity: "warning",
    summary: "A tensor is computed, and nothing uses it.",
    explanation:
      "An out-of-place operation that stands as a statement is a warning, and so is a sum of losses of which only a " +
      "term is used. Any other tensor that nothing reads is a note. Tests and timed code are left alone.",
    example: { broken: "scores.masked_fill(mask, -1e9)", fixed: "scores = scores.masked_fill(mask, -1e9)" },
  },
} satisfies Record<string, Rule>;
