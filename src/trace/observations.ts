/** What probes report about a model that ran without raising. runner/dgr_runner/observations.py is the other end. */
import * as z from "zod";

const site = z.object({ path: z.string(), line: z.int().positive() });
const shape = z.array(z.int());

/** What a repair needs to know. `kind` is the variety of the fault, and decides which other fields are there. */
const hint = z
  .object({
    kind: z.string(),
    op: z.string(),
    site: site.nullable(),
    built: site.nullable(),
    prediction: shape,
    target: shape,
    predictionFirst: z.boolean(),
    madeBy: z.string(),
    madeAt: z.array(site),
    before: shape,
    after: shape,
    shape,
    name: z.string(),
    holder: z.string(),
    defined: site.nullable(),
    optimizers: z.array(site),
    parts: z.array(z.object({ name: z.string(), isModule: z.boolean() })),
    step: site.nullable(),
    atZero: z.boolean(),
    error: z.string(),
  })
  .partial();
export type Hint = z.infer<typeof hint>;

export const observation = z.object({
  rule: z.string(),
  subject: z.string().default(""),
  message: z.string(),
  sites: z.array(z.tuple([z.string(), z.int()])).default([]),
  /** It counts only if base lists this as `sound`. */
  requires: z.string().optional(),
  /** It counts in a new model too, which has no base to compare with. */
  alone: z.boolean().default(true),
  hint: hint.default({}),
});
export type Observation = z.infer<typeof observation> & {
  /** Others that it explains, and that a repair must end too. */
  effects?: { rule: string; subject: string }[];
};

const profile = z
  .object({
    parameters: z.number(),
    state: z.record(z.string(), shape),
    flops: z.number(),
    activationBytes: z.number(),
    peakBytes: z.number(),
    inputSample: z.array(z.number()),
    outputSample: z.array(z.number()),
  })
  .partial();
export type Profile = z.infer<typeof profile>;

export const probed = z.object({
  observations: z.array(observation).default([]),
  sound: z.array(z.string()).default([]),
  unfinished: z.array(z.string()).default([]),
  profile: profile.optional(),
});
