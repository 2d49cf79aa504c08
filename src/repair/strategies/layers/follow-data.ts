/** Declares the input that the data now has: in an `Input`, or in the example that a linen module is initialised with. */
import { copiedFrom } from "../../../diagnose/sizes.ts";
import { lineAt, type PlainNode } from "../../../python/plain-tree.ts";
import { type Candidate, COST, type Situation, type Strategy } from "../../strategy.ts";
import { calleeOf, type FileNode, replace } from "../../syntax.ts";
import { countingEdits } from "./counts.ts";
import { lastCall, writtenAs } from "./syntax.ts";

/** `sizes` leaves out the batch, and so may the tuple. */
async function resized(situation: Situation, { path, node: shape }: FileNode, sizes: number[]): Promise<Candidate[]> {
  if (situation.changes.at({ path, line: lineAt(shape.source, shape.start) })) return [];
  const stale = shape.children
    .slice(-sizes.length)
    .map((node, axis) => ({ node, size: sizes[axis] as number }))
    .filter(({ node, size }) => node.type === "integer" && Number(node.text) !== size);
  const named = await Promise.all(stale.map(({ node, size }) => countingEdits(situation, path, node, size)));
  // Two axes may need the same import.
  const byName = new Map(named.flatMap(([edits = []]) => edits).map((edit) => [JSON.stringify(edit), edit]));
  const plain = stale.map(({ node, size }) => replace(path, node, String(size)));
  const options = [...(named.every(({ length }) => length > 0) ? [[...byName.values()]] : []), plain];
  return stale.length > 0 ? options.map((splices, rank) => ({ splices, cost: COST.carries - 2 + rank / 10 })) : [];
}

async function examplesForInit({ trace, draft }: Situation, rank: number): Promise<FileNode[]> {
  const isShape = ({ type, children }: PlainNode): boolean => /^(tuple|list)$/.test(type) && children.length === rank;
  const found: FileNode[] = [];
  for (const path of new Set(trace.failure?.frames.map((frame) => frame.path))) {
    const calls = (await draft.module(path))?.descendants().filter((node) => calleeOf(node) === "init") ?? [];
    const given = calls.flatMap((call) => call.child("arguments")?.children.flatMap(writtenAs) ?? []);
    found.push(...given.flatMap((each) => each.descendants().filter(isShape)).map((node) => ({ path, node })));
  }
  return found;
}

export const followData: Strategy = async (situation) => {
  const { mismatch, trace, draft } = situation;
  if (trace.failure?.type === "ScopeParamShapeError") {
    const given = lastCall(situation)[0]?.output?.shape ?? [];
    const [example] = await examplesForInit(situation, given.length);
    return example ? resized(situation, example, given.slice(1)) : [];
  }
  const { op, inputs: [given = []] = [] } = trace.failure?.step ?? {};
  const span = op === "Input" && mismatch ? copiedFrom(mismatch.expected).span : undefined;
  const node = span && (await draft.nodeAt(span))?.parent;
  const fits = node?.type === "tuple" && node.children.length === given.length - 1;
  return span && fits ? resized(situation, { path: span.path, node }, given.slice(1)) : [];
};
