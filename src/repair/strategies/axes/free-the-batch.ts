import { calledName, operandsOf } from "../../../python/call-arguments.ts";
import { operatorOf } from "../../../python/constants.ts";
import { type FileSplice, replace } from "../../../python/edits.ts";
import { qualifiedName } from "../../../python/names.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { itemsOf } from "../../../python/statements.ts";
import { suggests } from "../../../python/vocabulary.ts";
import { inTier, type Proposed, type Strategy } from "../../strategy.ts";

const RESHAPES = /^(view|reshape)$/;

/** The size that a reshape asks for on an axis, or the first factor of one such as `32 * length`. */
function sizeAt(call: PlainNode, axis: number): PlainNode | undefined {
  let size = operandsOf(call).slice(1).flatMap(itemsOf)[axis];
  while (size?.is("binary_operator") && operatorOf(size) === "*") size = size.child("left");
  return size;
}

/** The variable that a reshape's operand is made from, which has the same batch. */
function tensorOf(call: PlainNode): string | undefined {
  const isVariable = (name: PlainNode): boolean =>
    !["attribute", "function", "name"].includes(name.field ?? "") &&
    name.text !== "self" &&
    !qualifiedName(name)?.startsWith("torch");
  return operandsOf(call)[0]?.find("identifier").find(isVariable)?.text;
}

/** A reshape that has the batch size written into it reads it from its operand instead. */
export const freeTheBatch: Strategy = {
  id: "free-the-batch",
  frameworks: ["pytorch"],
  handles: ["crash"],
  tier: "mends",
  examples: {
    module: `self.first = nn.Linear(7, 6)
      h = self.first(x)
      return <<h|h.view(32, 2, 3).flatten(1)|h.view(h.size(0), 2, 3).flatten(1)>>`,
  },
  propose(situation) {
    const batch = situation.lastCall.find(({ op }) => op === "input")?.output?.shape[0];
    return situation.lastCall.toReversed().flatMap(({ op, site, inputs: [shape = []], output }) => {
      const axis = batch === undefined ? -1 : shape.indexOf(batch);
      if (!RESHAPES.test(op) || axis < 0 || output?.shape[axis] === batch) return [];
      return situation.callsAt(site, RESHAPES).flatMap((call): Proposed[] => {
        const size = sizeAt(call, axis);
        const isFixed = size?.is("integer") || (size?.is("identifier", "attribute") && suggests(size.text, "batch"));
        if (!size || !isFixed) return [];
        const freed = (each: PlainNode): FileSplice[] => {
          const [written, tensor] = [sizeAt(each, axis), tensorOf(each)];
          return written?.text === size.text && tensor ? [replace(written, `${tensor}.size(${axis})`)] : [];
        };
        // One function often has the same number in several reshapes.
        const alike = call
          .above("function_definition")
          ?.find("call")
          .filter((each) => RESHAPES.test(calledName(each)));
        // Ahead of other sizes, which could be made to fit the one batch that was tried.
        const tier = !output || situation.changes.wrote(size) ? "exact" : "mends";
        return [freed(call), (alike ?? []).flatMap(freed)].map((edits) => inTier(tier, edits));
      });
    });
  },
};
