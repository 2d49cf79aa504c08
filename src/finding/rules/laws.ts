import type { Rule } from "../rule.ts";

export const lawRules = {
  "not-repeatable": {
    severity: "warning",
    summary: "A model now updates a buffer in eval mode, so the same call gives another result each time.",
    explanation: "Reported only for a buffer that eval mode left alone before the change.",
    example: {
      broken: "self.mean.lerp_(x.mean(0), 0.1)",
      fixed: "if self.training:\n    self.mean.lerp_(x.mean(0), 0.1)",
    },
  },
  "cache-mismatch": {
    severity: "warning",
    summary: "A sequence fed in pieces, through the model's cache or state, gives another result than one pass.",
    explanation:
      "Training uses one pass and generation the cache, so only generation gets worse. A new cache is held to this " +
      "one position at a time, if the model is causal and takes no positions or mask that its caller may have to set.",
    example: { broken: "positions = torch.arange(length)", fixed: "positions = torch.arange(seen, seen + length)" },
  },
  "padding-leak": {
    severity: "warning",
    summary: "What stands in the padding now changes the other outputs.",
    explanation: "Reported only for a mask, or lengths, that hid the padding before the change.",
    example: { broken: "x.mean(1)", fixed: "(x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)" },
  },
  "paths-disagree": {
    severity: "warning",
    summary: "Two implementations behind a switch, such as fused and manual attention, give different results.",
    explanation: "A switch counts if its paths agreed before the change, or if it turns fused attention on.",
    example: { broken: "scores = q @ k.mT", fixed: "scores = q @ k.mT / math.sqrt(q.shape[-1])" },
  },
  "no-effect": {
    severity: "warning",
    summary: "An input, the order of a sequence, or a training step on a buffer, has lost its effect.",
    explanation: "Reported only where the model still has the input, the weights or the buffer that had the effect.",
    example: { broken: "x + self.positions[len(x)]", fixed: "x + self.positions[: len(x)]" },
  },
  "softmax-axis": {
    severity: "warning",
    summary: "Attention weights are normalised over another axis than the one that is then summed.",
    explanation: "Reported only where they summed to one before the change, since slot attention does this on purpose.",
    example: { broken: "scores.softmax(-2) @ v", fixed: "scores.softmax(-1) @ v" },
  },
  "parameter-stuck": {
    severity: "warning",
    summary: "Weights start at zero and keep each other's gradients at zero.",
    explanation: "One factor of a product may start at zero, as in LoRA. If both do, training never moves them.",
    example: {
      broken: "a, b = torch.zeros(rank, width), torch.zeros(width, rank)",
      fixed: "a, b = torch.randn(rank, width), torch.zeros(width, rank)",
    },
  },
  "uninitialised-parameter": {
    severity: "warning",
    summary: "A model is built on `meta`, and the method that follows `to_empty` leaves a weight without a value.",
    explanation:
      "What the constructor wrote is lost on `meta`. Reported only if that method filled every weight before.",
  },
  "state-not-saved": {
    severity: "warning",
    summary: "Something that training sets has left the `state_dict`, so a reloaded model goes on differently.",
    explanation: "Reported only for a name that was a saved buffer before the change.",
    example: { broken: "self.initialised = False", fixed: 'self.register_buffer("initialised", torch.tensor(False))' },
  },
  "behaviour-changed": {
    severity: "error",
    summary: "A change that is meant to keep behaviour alters outputs, gradients or buffers.",
    explanation:
      "Reported under `--expect-same`, the Action's `expect-same`, or a pull request whose title starts with `refactor:`.",
  },
  "option-alters-default": {
    severity: "warning",
    summary: "A change adds an option, and the model behaves differently although the option is off.",
    explanation: "Reported only if the first difference is in a part of the change that reads the option.",
    example: { broken: "if self.gated is not None:", fixed: "if self.gated:" },
  },
} satisfies Record<string, Rule>;
