/** Projects a residual connection whose branch changes the width or the stride. */
import { copiedFrom } from "../../../diagnose/sizes.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { constructionOf } from "../../calls.ts";
import { COST, type Situation, type Strategy } from "../../strategy.ts";
import { argumentOf, calleeOf, insertedAfter, keywordOf, replace } from "../../syntax.ts";
import { joinedAt, unequalSides } from "./joins.ts";
import { lastCall } from "./syntax.ts";

const WEIGHTED = /^(Conv(\dD)?|Dense|Linear)$/;

/** A layer like the branch's last, that does the whole branch's change of shape at once. */
function projectionOf(branch: readonly PlainNode[], rank: number): string | undefined {
  const [first, last] = [branch[0], branch.at(-1)];
  if (!first || !last) return undefined;
  // NNX's layers are told the width of their input too.
  const rngs = keywordOf(last, "rngs")?.text;
  const given = rngs ? [argumentOf(first, ["in_features"], 0)?.text] : [];
  const widths = [...given, argumentOf(last, ["filters", "units", "features", "out_features"], given.length)?.text];
  const strides = branch
    .flatMap((call) => argumentOf(call, ["strides"], calleeOf(call).startsWith("Conv") ? widths.length + 1 : -1) ?? [])
    .find(({ text }) => /[^1(), ]/.test(text));
  const ones = `(${Array(Math.max(0, rank - 2))
    .fill(1)
    .join(", ")}${rank === 3 ? "," : ""})`;
  const kernel = calleeOf(last).startsWith("Conv") ? [calleeOf(last) === "Conv" ? ones : "1"] : [];
  const settings = [...(strides ? [`strides=${strides.text}`] : []), ...(rngs ? [`rngs=${rngs}`] : [])];
  return widths.every(Boolean)
    ? `${last.child("function")?.text}(${[...widths, ...kernel, ...settings].join(", ")})`
    : undefined;
}

/** Whether the change asked a block for this width where it builds the block, which no other size is to follow. */
async function isAskedFor(
  { mismatch, changes, draft }: Situation,
  width: number | undefined,
  block: PlainNode,
): Promise<boolean> {
  const size = [mismatch?.expected, mismatch?.actual].find((each) => each?.value === width);
  const span = size && copiedFrom(size).span;
  const number = span && changes.within(span).length > 0 ? await draft.nodeAt(span) : undefined;
  const name = (block.above("class_definition") ?? block.above("function_definition"))?.child("name")?.text;
  const call = number?.above("call");
  return !!call && calleeOf(call) === name;
}

export const projectShortcut: Strategy = async (situation) => {
  const failed = situation.trace.failure?.step;
  const [left = [], right = []] = failed?.inputs ?? [];
  if (!failed?.site || !/^add$/i.test(failed.op) || left.length !== right.length) return [];
  const steps = lastCall(situation).filter(({ leaf, op }) => leaf && WEIGHTED.test(op));
  const side = [left, right].findIndex((shape) => shape.join() !== steps.at(-1)?.output?.shape.join());
  const from = steps.findLastIndex(({ inputs }) => inputs[0]?.join() === failed.inputs[side]?.join());
  const calls = await Promise.all(steps.slice(from).map((step) => constructionOf(situation, step, WEIGHTED)));
  const layer = calls.at(-1);
  const shortcut = (await joinedAt(situation))[side];
  const scope = layer?.above("function_definition");
  const branch = calls.flatMap((call) => (call && call.above("function_definition") === scope ? [call] : []));
  const projection = projectionOf(branch, left.length);
  if (
    from < 0 ||
    !layer ||
    !projection ||
    shortcut?.type !== "identifier" ||
    (shortcut.field === "left" && shortcut.parent?.type === "augmented_assignment")
  )
    return [];

  if (unequalSides(situation) && !projection.includes("strides=")) return [];

  const { path } = failed.site;
  const cost = (await isAskedFor(situation, steps.at(-1)?.output?.shape.at(-1), layer)) ? COST.carries - 1 : COST.adds;
  if (layer.field === "function" && scope === shortcut.above("function_definition"))
    return [{ splices: [replace(path, shortcut, `${projection}(${shortcut.text})`)], cost }];
  const owner = shortcut.above("class_definition");
  const name = ["self.shortcut", "self.projection"].find((each) => !owner?.text.includes(each));
  if (!owner || owner !== layer.above("class_definition") || !name) return [];
  const splices = [
    insertedAfter(path, layer, `${name} = ${projection}`),
    replace(path, shortcut, `${name}(${shortcut.text})`),
  ];
  return [{ splices, cost }];
};
