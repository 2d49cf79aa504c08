import { ancestry, copiedFrom, type Size } from "../../../diagnose/sizes.ts";
import { calculate, operatorOf } from "../../../python/constants.ts";
import { factor, replace, textWith } from "../../../python/edits.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";

type Variable = Size["scope"][number];

/** An expression, and how far it is from what an author would write. */
export interface Wording {
  text: string;
  penalty: number;
}

const isSmallMultiple = (ratio: number): boolean => Number.isInteger(ratio) && ratio > 1 && ratio <= 8;

function evaluate(node: PlainNode, scope: readonly Variable[], swap?: [PlainNode, number]): number | undefined {
  if (node === swap?.[0]) return swap[1];
  if (node.type === "integer") return Number(node.text);
  const [left, right] = node.children.map((child) =>
    /^(binary_operator|parenthesized_expression)$/.test(node.type) ? evaluate(child, scope, swap) : undefined,
  );
  if (node.type === "parenthesized_expression") return left;
  if (node.type !== "binary_operator") return scope.find(({ text }) => text === node.text.replaceAll("'", '"'))?.value;
  return left === undefined || right === undefined ? undefined : calculate(left, operatorOf(node), right);
}

function operandsOf(node: PlainNode): PlainNode[] {
  return /^(binary_operator|parenthesized_expression)$/.test(node.type) ? node.children.flatMap(operandsOf) : [node];
}

/** The variables in scope that the other size was made from, the nearest to it first. */
function relatedVariables(size: Size, other: Size): Variable[] {
  const history = ancestry(other);
  const rank = ({ origin, text }: Variable): number =>
    history.indexOf(origin as Size) + text.split(/[.[]/).length * 100;
  const related = size.scope.filter(({ origin, value }) => origin && value > 1 && history.includes(origin));
  // A skip connection's width is computed elsewhere, and has a name here only by its value.
  const sum = copiedFrom(other);
  const terms = sum.kind === "+" ? sum.parents.map(({ value }) => value) : [];
  const alike = size.scope.filter(
    (each) => terms.includes(each.value) && /^\w+$/.test(each.text) && !related.includes(each),
  );
  return [...related.sort((a, b) => rank(a) - rank(b)).slice(0, 8), ...alike];
}

/** Expressions for `wanted` to put in the place of `node`, built from the names that the other size came from. */
export function wordingsFor(node: PlainNode, size: Size, wanted: number, other: Size): Wording[] {
  const related = relatedVariables(size, other);
  const found: Wording[] = [];
  const add = (fits: boolean, text: string, penalty: number): void => {
    if (fits && text !== node.text) found.push({ text, penalty });
  };
  const swap = (part: PlainNode, value: number, text: string, penalty: number): void =>
    add(evaluate(node, size.scope, [part, value]) === wanted, textWith(node, replace(part, text)), penalty);
  const parts = operandsOf(node);
  const isNumeric = parts.every(({ type }) => type === "integer");
  const terms = ancestry(other)
    .find(({ kind, value }) => kind === "+" && value === wanted)
    ?.parents.map(({ value }) => value);
  for (const { text, value } of related) {
    add(value === wanted, text, 0);
    for (const part of parts.length > 1 ? parts : []) {
      swap(part, value, text, 0.5);
      if (part.is("integer")) swap(part, value ** 2, `${text}**2`, 0.8);
    }
    add(size.value + value === wanted && value !== size.value, `${node.text} + ${text}`, terms ? 0.6 : 3);
    add(isSmallMultiple(wanted / value), `${wanted / value} * ${text}`, 3.2);
    for (const second of related.filter((each) => each.text !== text)) {
      add(value + second.value === wanted, `${text} + ${second.text}`, terms?.[0] === value ? 1 : 4);
      add(value * second.value === wanted, `${text} * ${second.text}`, 3.1);
    }
  }
  // One term of a sum that is there several times, as when two embeddings of one width are joined.
  for (const part of node.type === "binary_operator" && operatorOf(node) === "+" ? parts : []) {
    const value = evaluate(part, size.scope) ?? 0;
    const count = terms?.filter((term) => term === value).length ?? 0;
    if (count > 1 && !part.is("integer")) swap(part, count * value, `${count} * ${part.text}`, 0.4);
  }
  if (!isNumeric) {
    const multiple = wanted / size.value;
    const isRepeated = !!terms?.every((term) => term === size.value);
    const isScaled = parts.length > 1 && parts.some(({ type }) => type === "integer");
    add(isSmallMultiple(multiple), `${multiple} * ${factor(node)}`, isRepeated ? 0.4 : isScaled ? 4 : 2);
    add(isSmallMultiple(1 / multiple), `${factor(node)} // ${1 / multiple}`, 4);
    for (const part of node.type === "binary_operator" ? node.children : [])
      add(evaluate(part, size.scope) === wanted, part.text, 1.5);
    const difference = wanted - size.value;
    const isAddend = terms?.includes(difference) && !related.some(({ value }) => value === difference);
    add(
      isAddend || Math.abs(difference) <= 2,
      `${node.text} ${difference > 0 ? "+" : "-"} ${Math.abs(difference)}`,
      // The other size is this one plus something, such as a class token, so the name keeps its meaning.
      isAddend && terms?.includes(size.value) ? 0.6 : 2.5,
    );
  }
  // Another variable may have the right value by chance, so these come last.
  for (const { text, value } of size.scope.filter((each) => !each.text.includes(".") && !isNumeric))
    add(value === wanted, text, 6);
  return found.sort((a, b) => a.penalty - b.penalty).slice(0, 3);
}
