/** Flattens or pools before the dense layers at the end of a model, which otherwise predict for every position. */
import { argumentsOf } from "../../../python/call-arguments.ts";
import { constructionOf } from "../../calls.ts";
import { COST, type FileSplice, type Strategy } from "../../strategy.ts";
import { calleeOf, indentOf, replace, statementOf } from "../../syntax.ts";
import { besides, LOSS, lastCall } from "./syntax.ts";

const COLLAPSES = /Flatten\(|Global\w+Pool/;

export const collapseAxes: Strategy = async (situation) => {
  const failed = situation.trace.failure?.step;
  const [scores = [], labels = []] = failed?.inputs ?? [];
  if (!failed || failed.leaf || !LOSS.test(failed.op) || scores.length < 3 || labels.length > 2) return [];
  const { draft, changes } = situation;
  const removed = changes.removed.find(({ old }) => COLLAPSES.test(old));
  if (removed) {
    const start = await draft.offset(removed);
    return [{ splices: [{ path: removed.path, start, end: start, text: `${removed.old}\n` }], cost: COST.mends - 2 }];
  }
  const layers = lastCall(situation).filter(({ leaf }) => leaf);
  const head = layers.slice(layers.findLastIndex(({ op }) => !/^(Dense|Dropout|Activation|Softmax)$/.test(op)) + 1);
  const first = head.find(({ op }) => op === "Dense");
  const dense = first && (await constructionOf(situation, first, /^Dense$/));
  // A sequence may have any length, and an image has one size.
  const name = dense && besides(dense, scores.length === 3 ? "GlobalAveragePooling1D" : "Flatten");
  const holder = dense?.parent;
  if (!first?.built || !dense || !name || !holder) return [];

  const { path } = first.built;
  const before = (at: number, text: string): FileSplice => ({ path, start: at, end: at, text });
  const [input] = dense.field === "function" ? argumentsOf(holder).positional : [];
  const adds = holder.parent && calleeOf(holder.parent) === "add" ? holder.parent.child("function")?.text : undefined;
  const isOnOwnLine = dense.source.slice(0, dense.start).endsWith(`\n${indentOf(dense)}`);
  const splice = input
    ? replace(path, input, `${name}()(${input.text})`)
    : adds
      ? before(statementOf(dense).start, `${adds}(${name}())\n${indentOf(dense)}`)
      : holder.type === "list" && before(dense.start, `${name}(),${isOnOwnLine ? `\n${indentOf(dense)}` : " "}`);
  return splice ? [{ splices: [splice], cost: COST.mends - 2 }] : [];
};
