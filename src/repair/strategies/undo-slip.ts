/** Takes back an edit only where it has the marks of a slip: an axis, an index, an order, a name, a dropped step. */
import type { ChangedLine } from "../../diagnose/changed-lines.ts";
import { calledName } from "../../python/call-arguments.ts";
import type { Piece } from "../../python/row-diff.ts";
import type { Situation, Symptom } from "../situation.ts";
import { inTier, type Strategy, TIERS, type Tier } from "../strategy.ts";
import { TAKES_AXES } from "./axes/mend-axis.ts";

const MOST_EDITS = 6;
const RESHAPES = /transpose|permute|view|reshape|flatten|squeeze|Flatten|Global\w+Pool|\[/;
const RESHAPING_ROW = /^(\w+)=(\1[.[]|.*\(\1[,)])|(Flatten|Global\w+Pool\w+)\(\)\)?$/;
/** For each fault, the words of what used to prevent it. */
const SAFEGUARDS: Partial<Record<Symptom, RegExp>> = {
  future: /mask|causal/i,
  "no-eval": /\.eval\(\)/,
  "no-train": /\.train\(\)/,
  "dropout-draw": /training/,
  "dropout-noise": /training/,
  "non-finite": /eps|clamp|\de-\d/,
};

const sortedWords = (text: string): string => (text.match(/\w+/g) ?? []).sort().join();

/** Nothing where the tokens may be the point of the change. */
function tierOf(situation: Situation, line: ChangedLine, pieces: readonly Piece[]): Tier | undefined {
  const { step, sites, mismatch, changes } = situation;
  const [old, text] = [pieces.map((piece) => piece.old).join(" "), pieces.map((piece) => piece.text).join(" ")];
  const at = pieces[0]?.start ?? 0;
  const call = situation.nodesAt(line, "argument_list").findLast(({ start, end }) => start < at && at < end)?.parent;
  const callee = calledName(call);
  const isAxis = /^[-\d, ]*$/.test(old + text) || /^,?(dim|axis|keepdims?)=[-\w]+,?$/.test(old + text);
  if (isAxis && TAKES_AXES.test(callee) && !/chunk|split/.test(callee)) return "exact";
  if (sortedWords(old) === sortedWords(text) && /\w/.test(old)) return "exact";
  if (text === "" && /^[-+]1$/.test(old)) return "exact";
  if (/^-?\d+ -?\d+$/.test(`${old} ${text}`) && line.text.includes(`[${text}]`)) return "exact";
  if (/^(view|reshape)$/.test(callee) || (text === "" && RESHAPES.test(old))) return "mends";
  const isRaised = changes.at(step?.leaf ? step.built : sites[0])?.row === line.row;
  // A number that its own call refuses has no consumer to be carried to.
  if (/^\d+$/.test(old) && /^\d+$/.test(text))
    return isRaised && !mismatch && !situation.fact("got-tuple", "got-float") ? "undoes" : undefined;
  const isOtherRank = /\dd$/i.test(text) && old.replace(/\d(?=d$)/i, "") === text.replace(/\d(?=d$)/i, "");
  if (![old, text].every((name) => /^[a-z_]\w*$/.test(name)))
    return isOtherRank || /^[-+*/@ ]+$/.test(old + text) ? "undoes" : undefined;
  // Taking back the only use of a new variable would throw away the lines that compute it.
  const uses =
    call
      ?.above("function_definition")
      ?.find("identifier")
      .filter((node) => node.text === text) ?? [];
  if (uses.length <= 2 && changes.lines.some((each) => each.old === undefined && each.text.startsWith(`${text}=`)))
    return undefined;
  // The wrong name in the failing layer's own arguments, once carrying it further has been tried.
  return step?.leaf && isRaised ? "mends" : "undoes";
}

export const undoSlip: Strategy = {
  id: "undo-slip",
  handles: ["crash"],
  tier: "mends",
  isGuess: true,
  examples: {
    module: `self.conv = nn.Conv1d(4, 6, 3)
      self.head = nn.Linear(6, 5)
      return self.head(self.conv(x).mean(dim=<<2|1|2>>))`,
  },
  propose(situation) {
    const { lines, removed } = situation.changes;
    const edited = lines.filter(({ old, statement, pieces }) => old && statement && pieces.length > 0).slice(0, 60);
    const slips = edited.flatMap((line) => {
      const whole = edited.filter(({ row }) => row === line.row).flatMap(({ pieces }) => pieces);
      const groups = whole[0] === line.pieces[0] && whole.length > 1 ? [whole] : [];
      return [...groups, ...line.pieces.map((piece) => [piece])].flatMap((pieces) => {
        const tier = tierOf(situation, line, pieces);
        return tier ? [{ tier, splices: pieces.map(({ undo }) => undo) }] : [];
      });
    });
    const dropped = removed
      .filter(({ old }) => RESHAPES.test(old) && RESHAPING_ROW.test(old))
      .map(({ undo }) => inTier("mends", undo));
    return Object.keys(TIERS)
      .flatMap((name) => [...slips, ...dropped].filter(({ tier }) => tier === name))
      .slice(0, MOST_EDITS);
  },
};

/** Puts back an argument or a statement that the change dropped with nothing in its place. */
export const restoreSafeguard: Strategy = {
  id: "restore-safeguard",
  handles: Object.keys(SAFEGUARDS) as Symptom[],
  tier: "mends",
  examples: {
    module:
      "self.body = nn.Linear(7, 6)\nx = self.body(x)\nreturn ((x - x[:, :1]).square()<< + 1e-6|| + 1e-6>>).sqrt()",
  },
  propose({ changes: { lines, removed }, symptoms }) {
    const dropped = [...lines.flatMap(({ pieces }) => pieces.filter(({ text }) => text === "")), ...removed];
    return dropped.filter(({ old }) => symptoms.some((each) => SAFEGUARDS[each]?.test(old))).map(({ undo }) => undo);
  },
};
