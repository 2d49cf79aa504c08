/** Fits a function to the `vmap`, the `grad` or the loop that it is given to. */
import { argumentOf, argumentsOf, calledName, callOf } from "../../../python/call-arguments.ts";
import { type FileSplice, removeItem, replace, suffixed, tupleOf, withArgument } from "../../../python/edits.ts";
import { assignedValue, definitionOf, parametersOf } from "../../../python/names.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { spell } from "../../../python/spelling.ts";
import { itemsOf, resultsOf, targetOf } from "../../../python/statements.ts";
import { passed, type Site } from "../../../trace/protocol.ts";
import type { Situation } from "../../situation.ts";
import type { Strategy } from "../../strategy.ts";

const START_POSITIONS: Record<string, number> = { scan: 1, while_loop: 2, fori_loop: 3 };

/** The transforms at a place, or else, since one may be applied far from where it runs, those of its file. */
function transformsAt(situation: Situation, site: Site | undefined, name: RegExp): PlainNode[] {
  const here = situation.callsAt(site, name);
  return here.length > 0 ? here : situation.nodesIn([site], "call").filter((call) => name.test(calledName(call)));
}

/** The likeliest first: what is new usually comes last. */
function otherAxes(axes: readonly string[], arity: number): string[][] {
  if (arity !== axes.length + 1)
    return axes.flatMap((axis, index) => (axis === "None" ? [] : [axes.with(index, "None")])).reverse();
  return [...Array(arity).keys()]
    .reverse()
    .flatMap((place) => ["0", "None"].map((axis) => axes.toSpliced(place, 0, axis)));
}

/** Tells `vmap` about an argument that the change added, and that all samples share or each has its own of. */
export const mapArguments: Strategy = {
  id: "map-arguments",
  frameworks: ["jax"],
  handles: ["mapped-axes"],
  tier: "carries",
  examples: { jax: 'return jax.vmap(jnp.multiply, (0, <<0|0|None>>))(x, jnp.ones(<<len(x)|7>>)) @ params["w"]' },
  propose(situation) {
    const { step, problem } = situation;
    // Without base's outputs to compare with, mapping the wrong argument would run just as well.
    if (step?.op !== "vmap" || !passed(problem.base)) return [];
    return transformsAt(situation, step.site, /^vmap$/).flatMap((vmap) => {
      const [use, given] = [callOf(vmap), argumentOf(vmap, "in_axes", 1)];
      const arity = use
        ? argumentsOf(use).positional.length
        : parametersOf(definitionOf(argumentOf(vmap, "fun", 0))).length;
      const axes = given?.is("tuple", "list")
        ? given.children.map(({ text }) => text)
        : Array(arity).fill(given?.text ?? "0");
      return otherAxes(axes, arity).map((option) => withArgument(vmap, "in_axes", tupleOf(option), 1));
    });
  },
};

/** Lets `grad` take a loss that now returns more than one number: a mean over the samples, or `has_aux`. */
export const scalarLoss: Strategy = {
  id: "scalar-loss",
  frameworks: ["jax"],
  handles: ["loss-not-scalar"],
  tier: "carries",
  examples: { jax: 'return (x @ params["w"])<<.sum()||.mean()>>\n---\njax.grad(predict)(params, x)' },
  propose: (situation) =>
    transformsAt(situation, situation.sites[0], /^(value_and_)?grad$/).map((grad) => {
      const results = resultsOf(definitionOf(argumentOf(grad, "fun", 0)));
      if (situation.fact("loss-not-scalar")?.isArray)
        return results.map((value) => suffixed(itemsOf(value)[0] ?? value, ".mean()"));
      // The caller may or may not have been told about the second value.
      const target = targetOf(callOf(grad));
      const paired = calledName(grad) === "grad" ? target : target?.children[0];
      const unpacked = paired?.is("identifier") ? [replace(paired, `(${paired.text}, _)`)] : [];
      return [withArgument(grad, "has_aux", "True"), ...unpacked];
    }),
};

const shapeOf = (node: PlainNode): PlainNode | undefined =>
  /^(zeros|ones|full|empty)$/.test(calledName(node)) ? argumentOf(node, "shape", 0) : undefined;

/** Takes out an axis of size 1 that the change brought in: a `None` in a subscript, `keepdims`, or a size. */
function withoutSpareAxis(node: PlainNode): FileSplice | undefined {
  const [value, ...indices] = node.is("subscript") ? node.children : [];
  if (value && indices.every(({ text }) => /^(:|\.\.\.|None|\w+\.newaxis)$/.test(text)))
    return replace(node, value.text);
  const [keeps, shape] = [argumentOf(node, "keepdims"), shapeOf(node)];
  if (keeps?.is("true") && keeps.parent) return removeItem(keeps.parent);
  const sizes = shape?.children.map(({ text }) => text) ?? [];
  return shape && sizes.includes("1") ? replace(shape, tupleOf(sizes.filter((text) => text !== "1"))) : undefined;
}

/** Keeps the carry of a loop the shape that it starts with, or starts it in the shape that the body returns. */
export const steadyCarry: Strategy = {
  id: "steady-carry",
  frameworks: ["jax"],
  handles: ["crash"],
  tier: "carries",
  examples: {
    jax: `total, _ = jax.lax.scan(lambda total, row: (total + <<row|2 * row[None]|2 * row>>, None), jnp.zeros(7), x)
      return total @ params["w"]`,
  },
  propose(situation) {
    const { op = "", site, inputs: [given = [], returned = given] = [] } = situation.step ?? {};
    const [loop] = Object.hasOwn(START_POSITIONS, op) ? situation.callsAt(site, new RegExp(`^${op}$`)) : [];
    const start = loop && argumentOf(loop, "init|init_val", START_POSITIONS[op]);
    if (!start || given.length === returned.length) return [];
    const isSpare = `${given.filter((size) => size !== 1)}` === `${returned.filter((size) => size !== 1)}`;
    const parts = itemsOf(assignedValue(start)).map((part) => assignedValue(part));
    const restarts = parts.flatMap((part) => {
      const written = shapeOf(part);
      if (written ? itemsOf(written).length !== given.length : !/^0\.?0*$/.test(part.text)) return [];
      // A neighbour in the carry may have the shape, by name.
      const shapes = [...parts.flatMap((other) => (other !== part && shapeOf(other)?.text) || []), tupleOf(returned)];
      return shapes.map((shape) =>
        written ? replace(written, shape) : replace(part, `${spell(part, "jax.numpy.zeros")}(${shape})`),
      );
    });
    return [...(isSpare ? situation.changedNodes("call", "subscript").map(withoutSpareAxis) : []), ...restarts];
  },
};
