/** Keeps the carry of a loop the shape and the type that it starts with. */
import { argumentsOf } from "../../../python/call-arguments.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { Step } from "../../../trace/protocol.ts";
import { type Candidate, COST, type FileSplice, type Situation, type Strategy } from "../../strategy.ts";
import { argumentOf, calleeOf, keywordOf, replace } from "../../syntax.ts";
import { jnpIn, removedArgument, statementAt, writtenAs } from "./syntax.ts";

const START_POSITIONS: Record<string, number> = { scan: 1, while_loop: 2, fori_loop: 3 };
const CREATES = /^(zeros|ones|full|empty|normal|uniform)$/;
const tupleOf = (sizes: readonly (number | string)[]): string =>
  `(${sizes.join(", ")}${sizes.length === 1 ? "," : ""})`;

/** Takes out an axis of size 1 that the change brought in: a `None` in a subscript, `keepdims`, or a size. */
function withoutSpareAxis(path: string, node: PlainNode): FileSplice | undefined {
  const value = node.type === "subscript" ? node.child("value") : undefined;
  if (value && /^\[((:|\.\.\.|None|\w+\.newaxis),? ?)+\]$/.test(node.source.slice(value.end, node.end)))
    return replace(path, node, value.text);
  const keeps = keywordOf(node, "keepdims");
  if (keeps?.type === "true") return removedArgument(path, keeps);
  const shape = CREATES.test(calleeOf(node))
    ? argumentsOf(node).positional.find(({ type }) => type === "tuple")
    : undefined;
  const sizes = shape?.children.map(({ text }) => text).filter((text) => text !== "1");
  return shape && sizes && sizes.length < shape.children.length ? replace(path, shape, tupleOf(sizes)) : undefined;
}

async function squeezed(situation: Situation): Promise<FileSplice[]> {
  const lines = situation.changes.lines.filter(({ pieces }) => pieces.length > 0).slice(0, 60);
  const found = await Promise.all(
    lines.map(async (line) =>
      (await statementAt(situation, line)).flatMap((node) => withoutSpareAxis(line.path, node) ?? []),
    ),
  );
  return found.flat();
}

/** The start in the shape that the body returns, taken from a neighbour in the carry where one has it. */
function restarted(path: string, parts: PlainNode[], { inputs: [given = [], returned = []] }: Step): FileSplice[] {
  return parts.flatMap((part) => {
    const jnp = jnpIn(part.source);
    const written = CREATES.test(calleeOf(part)) ? argumentOf(part, ["shape"], 0) : undefined;
    const rank = !written ? 0 : written.type === "tuple" ? written.children.length : 1;
    const isZero = /^0\.?0*$/.test(part.text);
    if (!jnp || rank !== given.length || !(written || isZero)) return [];
    const shapes = parts.flatMap(
      (other) => (other !== part && CREATES.test(calleeOf(other)) && argumentOf(other, ["shape"], 0)?.text) || [],
    );
    return [...shapes, tupleOf(returned)].map((shape) =>
      written ? replace(path, written, shape) : replace(path, part, `${jnp}.zeros(${shape})`),
    );
  });
}

function retyped(path: string, part: PlainNode, type: string): FileSplice[] {
  const written =
    keywordOf(part, "dtype") ??
    argumentsOf(part).positional.find(({ text }) => /^(\w+\.)?(u?int|bool|b?float)\d*$/.test(text));
  if (written) return [replace(path, written, `${jnpIn(part.source)}.${type}`)];
  const literal = /^(as)?array$/.test(calleeOf(part)) ? argumentsOf(part).positional[0] : part;
  const isLiteral = !!literal && /^[-\d[\](), ]+$/.test(literal.text) && type.includes("float");
  return isLiteral ? [replace(path, literal, literal.text.replace(/\d+/g, "$&.0"))] : [];
}

/** The body of a scan returns its carry and what to collect. */
function withNoOutput(path: string, loop: PlainNode): FileSplice[] {
  const name = argumentOf(loop, ["f"], 0)?.text;
  const results = loop
    .above("module")
    ?.descendants()
    .filter(
      (node) => node.type === "return_statement" && node.above("function_definition")?.child("name")?.text === name,
    );
  return (results ?? []).flatMap(({ children: [carry] }) =>
    carry ? [replace(path, carry, `${carry.type === "expression_list" ? `(${carry.text})` : carry.text}, None`)] : [],
  );
}

export const steadyCarry: Strategy = async (situation) => {
  const { message = "", step } = situation.trace.failure ?? {};
  if (!step?.site || !Object.hasOwn(START_POSITIONS, step.op)) return [];
  const { path } = step.site;
  const loop = (await statementAt(situation, step.site)).find((node) => calleeOf(node) === step.op);
  const start = loop && argumentOf(loop, ["init", "init_val"], START_POSITIONS[step.op]);
  const parts = start ? writtenAs(start) : [];
  const offer = (splices: FileSplice[], cost: number): Candidate[] =>
    splices.slice(0, 4).map((splice, rank) => ({ splices: [splice], cost: cost + rank / 10 }));
  if (loop && message.includes("must be a pair")) return offer(withNoOutput(path, loop), COST.carries);
  const [given, returned] = step.inputs;
  if (!given || !returned) return [];
  if (given.join() === returned.join()) {
    const type = /corresponding output carry component has type (\w+)|output carry has type (\w+)/.exec(message);
    return offer(type ? parts.flatMap((part) => retyped(path, part, type[1] ?? type[2] ?? "")) : [], COST.carries);
  }
  if (given.length === returned.length) return [];
  const isSpare = given.filter((size) => size !== 1).join() === returned.filter((size) => size !== 1).join();
  return [
    ...offer(isSpare ? await squeezed(situation) : [], COST.carries),
    ...offer(restarted(path, parts, step), COST.carries + 1),
  ];
};
