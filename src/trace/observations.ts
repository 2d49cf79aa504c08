import { z } from "zod";

/** What probes report about a model that ran without raising. runner/dgr_runner/observations.py is the other end. */
export const observation = z.object({
  rule: z.string(),
  subject: z.string().default(""),
  message: z.string(),
  sites: z.array(z.tuple([z.string(), z.int()])).default([]),
});
export type Observation = z.infer<typeof observation>;

export const probed = z.object({ observations: z.array(observation).default([]) });
