import type { Strategy } from "../strategy.ts";
import { carrySize } from "./carry-size.ts";

export const STRATEGIES: readonly Strategy[] = [carrySize];
