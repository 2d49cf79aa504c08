/** What probes report about a model that ran without raising. */
import * as z from "zod";
import { prose, shape, site, whole } from "./basics.ts";
import { fact } from "./facts.ts";

const place = site.nullish();
const sites = z.array(site);
const op = z.string();

/** The variety of a fault, with what a repair needs to know of it. */
export const hint = z.discriminatedUnion("kind", [
  z.object({
    kind: z.enum([
      "made-in-call",
      "no-eval",
      "one-unit",
      "overflow",
      /** Under autocast, an operation gets operands of two precisions. */
      "mixed-precisions",
      "unsafe",
      "dropout-function",
      "dropout-attention",
      "dropout-layer",
      "dropout-draw",
      "dropout-noise",
      "dropout-forced",
    ]),
  }),
  z.object({ kind: z.literal("failure"), facts: z.array(fact) }),
  z.object({ kind: z.literal("future"), op, site: place, built: place }),
  z.object({ kind: z.literal("mixing"), op, site: place, built: place, shape }),
  z.object({ kind: z.literal("reshape"), before: shape, after: shape }),
  z.object({ kind: z.literal("broadcast"), op, prediction: shape, target: shape, predictionFirst: z.boolean() }),
  /** `site` is set for a loss that never ran. */
  z.object({ kind: z.literal("squashed"), op, madeBy: op, madeAt: sites, site: place, built: place }),
  z.object({ kind: z.literal("from-logits"), op, madeBy: op, site: place, built: place }),
  z.object({ kind: z.literal("softmax-axis"), madeAt: sites }),
  z.object({ kind: z.literal("non-finite"), op, atZero: z.boolean() }),
  z.object({ kind: z.literal("unregistered"), holder: z.string().nullish() }),
  z.object({ kind: z.enum(["gradients-not-cleared", "gradients-discarded"]), step: place }),
  z.object({
    kind: z.enum(["cut", "discarded", "unused"]),
    op,
    site: place,
    name: z.string().optional(),
    defined: place,
  }),
  z.object({ kind: z.enum(["cpu-attribute", "cpu-factory"]), name: z.string() }),
  z.object({ kind: z.literal("no-train"), site: place, name: z.string().nullish() }),
  z.object({
    kind: z.literal("not-in-optimizer"),
    defined: place,
    optimizers: sites,
    parts: z.array(z.object({ name: z.string(), isModule: z.boolean() })),
  }),
]);
export type Hint = z.infer<typeof hint>;

export const observation = z.object({
  rule: z.string(),
  /** With the rule, it tells whether base showed the same, so it holds no line numbers. */
  subject: z.string().default(""),
  message: prose,
  sites: sites.default([]),
  /** It counts only if base lists this as `sound`. */
  requires: z.string().optional(),
  /** It counts in a new model too, which has no base to compare with. */
  alone: z.boolean().default(true),
  hint,
});
export type Observation = z.infer<typeof observation> & {
  /** Others that it explains, and that a repair must end too. */
  effects?: { rule: string; subject: string }[];
};

export const profile = z
  .object({
    parameters: whole,
    /** The shape of each entry of its checkpoint. */
    state: z.record(z.string(), shape),
    flops: whole,
    /** Kept for the backward pass. */
    activationBytes: whole,
    /** Measured, on a GPU. */
    peakBytes: whole,
    /** A few values of each tensor, under weights that are the same on base and head. */
    inputSample: z.array(z.number()),
    outputSample: z.array(z.number()),
  })
  .partial();
export type Profile = z.infer<typeof profile>;

export const unfinished = z.object({ probe: prose, reason: prose, raised: z.boolean() });

export const probed = z.object({
  observations: z.array(observation).default([]),
  sound: z.array(z.string()).default([]),
  /** Probes that could not finish. One that `raised` may have met a fault of the machine. */
  unfinished: z.array(unfinished).default([]),
  profile: profile.optional(),
});
