import * as z from "zod";

/** Words for a reader. They are shown, and nothing is decided from them. */
export const prose = z.string().meta({ prose: true });

/** An integer in Python, which may be past those that JavaScript holds exactly. */
export const whole = z.number().meta({ whole: true });

export const site = z.object({ path: z.string(), line: z.int() });
export const shape = z.array(whole);

export type Site = z.infer<typeof site>;
