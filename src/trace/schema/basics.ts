import * as z from "zod";

/** Words for a reader. They are shown, and nothing is decided from them. */
export const prose = z.string().meta({ prose: true });

export const site = z.object({ path: z.string(), line: z.int() });
export const shape = z.array(z.number());

export type Site = z.infer<typeof site>;
