/** Rewrites what a traced or a symbolic array cannot do. */
import { argumentOf, argumentsOf, calledName } from "../../../python/call-arguments.ts";
import { operatorOf } from "../../../python/constants.ts";
import { type FileSplice, replace, tupleOf, withArgument } from "../../../python/edits.ts";
import { decoratorsOn, isNamed, lastName, parametersOf } from "../../../python/names.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { spell } from "../../../python/spelling.ts";
import { itemsOf } from "../../../python/statements.ts";
import type { Situation } from "../../situation.ts";
import type { Strategy } from "../../strategy.ts";

const UPDATES: Record<string, string> = { "=": "set", "+=": "add", "-=": "subtract", "*=": "multiply", "/=": "divide" };
const KERAS_NAMES: Record<string, string> = { concat: "concatenate", clip_by_value: "clip", pow: "power" };

/** An assignment into an immutable array becomes the copy that `.at` makes. */
export const updateByCopy: Strategy = {
  id: "update-by-copy",
  frameworks: ["jax"],
  handles: ["immutable"],
  tier: "carries",
  examples: { jax: '<<|x[0] = 1|x = x.at[0].set(1)>>\nreturn x @ params["w"]' },
  propose: (situation) =>
    situation.nodesAt(situation.sites[0], "assignment", "augmented_assignment").map((node) => {
      const [target, method] = [node.child("left"), UPDATES[operatorOf(node)]];
      const array = target?.is("subscript") ? target.child("value")?.text : undefined;
      const text = `${array} = ${array}.at${target?.text.slice(array?.length)}.${method}(${node.child("right")?.text})`;
      return array && method ? replace(node, text) : undefined;
    }),
};

/** Marks an argument as static where its function is compiled: in a decorator, or in a call such as `jit(step)`. */
function madeStatic(definition: PlainNode, name: string): FileSplice | undefined {
  const isJit = (node: PlainNode): boolean => lastName(node) === "jit";
  const wraps = (call: PlainNode): boolean =>
    calledName(call) === "jit" && argumentOf(call, "fun", 0)?.text === definition.child("name")?.text;
  const compiler =
    decoratorsOn(definition).find((each) => each.descendants().some(isJit)) ??
    definition.above("module")?.find("call").find(wraps);
  if (!compiler?.is("call"))
    return (
      compiler &&
      replace(compiler, `${spell(compiler, "functools.partial")}(${compiler.text}, static_argnames="${name}")`)
    );
  const given = argumentOf(compiler, "static_argnames");
  return withArgument(
    compiler,
    "static_argnames",
    given ? tupleOf([...itemsOf(given).map(({ text }) => text), `"${name}"`]) : `"${name}"`,
  );
}

function staticArguments(situation: Situation, blamed: string | undefined): (FileSplice | undefined)[] {
  // JAX does not say which argument a slice's bounds come from.
  const bounds = situation.nodesAt(situation.sites[0], "identifier").filter((node) => node.above("slice"));
  const names = blamed ? [blamed] : bounds.map(({ text }) => text);
  return situation.sites.toReversed().map((site) => {
    const definition = situation.nodesAt(site)[0]?.above("function_definition");
    const name = names.find((each) => parametersOf(definition).includes(each));
    return definition && name ? madeStatic(definition, name) : undefined;
  });
}

/** An argument that Python branches on becomes static, a choice becomes `where`, and NumPy becomes `jax.numpy`. */
export const useTracedOps: Strategy = {
  id: "use-traced-ops",
  frameworks: ["jax"],
  handles: ["needs-concrete"],
  tier: "carries",
  examples: { jax: 'return <<abs|np.tanh|jnp.tanh>>(x) @ params["w"]' },
  propose(situation) {
    const { use, argument } = situation.fact("needs-concrete") ?? {};
    const here = situation.nodesAt(situation.sites[0]);
    const functions = here.filter(
      (node) => use === "array" && node.field === "function" && isNamed(node, /^(numpy|math)\.\w+$/),
    );
    const choices = here.filter((node) => use === "branch" && node.is("conditional_expression"));
    return [
      ...staticArguments(situation, argument),
      functions.map((node) => replace(node, spell(node, `jax.numpy.${lastName(node)}`))),
      ...choices.map((node) => {
        const [chosen, condition, other] = node.children.map(({ text }) => text);
        return replace(node, `${spell(node, "jax.numpy.where")}(${condition}, ${chosen}, ${other})`);
      }),
    ];
  },
};

/** A backend's function, which cannot take a symbolic tensor, becomes the one of `keras.ops`, or a layer. */
export const useSymbolicOps: Strategy = {
  id: "use-symbolic-ops",
  frameworks: ["keras"],
  handles: ["symbolic"],
  tier: "carries",
  examples: {
    keras: `import tensorflow as tf

      def build():
          x = keras.Input((4, 2))
          return keras.Model(x, layers.Dense(2)(<<x|tf.square(x)|keras.ops.square(x)>>))`,
  },
  propose(situation) {
    const { op = "", inputs = [] } = situation.step ?? {};
    return situation.nodesAt(situation.sites[0], "call").flatMap((call) => {
      const [callee, [input]] = [call.child("function"), argumentsOf(call).positional];
      if (!callee || lastName(callee) !== op || !isNamed(callee, /^(tensorflow|jax)\.(?!keras)/)) return [];
      const renamed = replace(callee, spell(call, `keras.ops.${KERAS_NAMES[op] ?? op.replace(/^reduce_/, "")}`));
      const layer = `${spell(call, "keras.layers.Lambda")}(lambda ${input?.text}: ${call.text})(${input?.text})`;
      return [renamed, input?.is("identifier") && inputs.length < 2 ? replace(call, layer) : undefined];
    });
  },
};
