import { faultOf } from "../../faults.ts";
import { type Candidate, COST, type Strategy } from "../../strategy.ts";

/** For each fault, the words of what used to prevent it. */
const SAFEGUARDS: Record<string, RegExp> = {
  future: /mask|causal/i,
  "no-eval": /\.eval\(\)/,
  "no-train": /\.train\(\)/,
  "dropout-draw": /training/,
  "dropout-noise": /training/,
  "non-finite": /eps|clamp|\de-\d/,
};

/** Puts back an argument or a statement that the change dropped with nothing in its place. */
export const restoreSafeguard: Strategy = async (situation) => {
  const words = SAFEGUARDS[faultOf(situation, ...Object.keys(SAFEGUARDS))?.kind ?? ""];
  if (!words) return [];
  const { changes, draft } = situation;
  const dropped = [
    ...changes.lines.flatMap((line) =>
      line.pieces.filter(({ text }) => text.trim() === "").map(({ column, old }) => ({ line, column, old })),
    ),
    ...changes.removed.map((line) => ({ line, column: 0, old: `${line.old}\n` })),
  ];
  return Promise.all(
    dropped
      .filter(({ old }) => words.test(old))
      .slice(0, 4)
      .map(async ({ line, column, old }): Promise<Candidate> => {
        const start = await draft.offset(line, column);
        return { splices: [{ path: line.path, start, end: start, text: old }], cost: COST.mends + 5 };
      }),
  );
};
