import { errorOf, lossCallAt } from "../../faults.ts";
import { COST, type Strategy } from "../../strategy.ts";
import { calleeOf, keywordOf, only, withKeyword } from "../../syntax.ts";

/** Makes the label that marks a position as not to be scored the one that the loss ignores. */
export const matchIgnoredLabel: Strategy = async (situation) => {
  const error = errorOf(situation, /Target (-\d+|255) is out of bounds/);
  const call = error && (await lossCallAt(situation, error.sites[0]));
  const label = /Target (-?\d+)/.exec(error?.message ?? "")?.[1];
  if (!call || !label) return [];
  const { changes, draft } = situation;
  const made = (await draft.module(call.path))
    ?.descendants()
    .filter((node) => /^(CrossEntropy|NLL)Loss$/.test(calleeOf(node)));
  const loss = /^(cross_entropy|nll_loss)$/.test(calleeOf(call.node)) ? call.node : only(made ?? []);
  if (!loss) return [];
  const ignored = keywordOf(loss, "ignore_index")?.text;
  if (!ignored) return [{ splices: [withKeyword({ ...call, node: loss }, "ignore_index", label)], cost: COST.carries }];
  // The loss already ignores another label, which the new marks should have been.
  const marks = changes.lines.flatMap((line) => {
    const column = line.text.search(new RegExp(`(?<=[=,(] ?)${label}\\b`));
    return column >= 0 && line.pieces.length > 0 ? [{ line, column }] : [];
  });
  const splices = await Promise.all(
    marks.map(async ({ line, column }) => {
      const start = await draft.offset(line, column);
      return { path: line.path, start, end: start + label.length, text: ignored };
    }),
  );
  return splices.length > 0 ? [{ splices, cost: COST.carries }] : [];
};
