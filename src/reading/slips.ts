import { type Nearest, nearest } from "../support/nearest.ts";

/** What a name was meant to be. A longer word, as `scaler` is beside `scale`, names another thing; a plural may not. */
export function slipOf(name: string, candidates: readonly string[]): Nearest {
  const { names, sure } = nearest(name, candidates);
  const extend = (short: string, long: string): boolean => long.startsWith(short) && long !== `${short}s`;
  return { names, sure: sure && !extend(name, sure) && !extend(sure, name) ? sure : undefined };
}
