/** Results that are computed and go nowhere. */

import { argumentsOf, calledName, receiverOf } from "../../python/call-arguments.ts";
import { before } from "../../python/edits.ts";
import { bindingsOf, isNamed, isRead } from "../../python/names.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { scopeOf } from "../../python/scopes.ts";
import { referencesTo, type SourceFile } from "../../python/source-file.ts";
import { suggests } from "../../python/vocabulary.ts";
import { remembering } from "../../support/collections.ts";
import { isArray } from "../../values/value.ts";
import { counterpart, nameOf, titleOf } from "../earlier.ts";
import type { Fault, Reader } from "../fault.ts";

/** Operations that leave their operand as it is, under names that only arrays use. */
const PURE =
  /^(masked_fill|masked_scatter|index_(add|fill|copy)|scatter_add|unsqueeze|permute|contiguous|clamp(_min|_max)?|(log_)?softmax|tri[lu]|nan_to_num|type_as|astype)$/;
/** The same, under names that other objects use too. */
const PURE_ON_ARRAYS =
  /^(view|reshape|transpose|squeeze|flatten|expand|repeat|detach|clip|add|sub|mul|div|pow|sqrt|exp|log|abs|lerp|scatter|relu|gelu|silu|sigmoid|tanh|normalize|dropout|pad|cat|concatenate|stack|where|to|cuda|float|half|long)$/;
const MEASURES = /^(time|perf_counter|synchronize|Event|profile|record_function|block_until_ready)$/;
const ARRAY_LIBRARY = /^(torch|jax\.(numpy|nn)|numpy|einops)\.(nn\.functional\.)?\w+$/;

const callsAny = (names: RegExp) =>
  remembering((scope: PlainNode) => scope.find("call").some((call) => names.test(calledName(call))));
const [measures, looksAtVariables] = [callsAny(MEASURES), callsAny(/^(locals|vars|eval)$/)];

/** Tests and benchmarks run things for the running's sake. */
function keepsResults(scope: PlainNode): boolean {
  const isTest = /^test|bench/i.test(nameOf(scope)) || /(^|\/)(tests?|bench\w*)[/_.]/.test(scope.path);
  return scope.is("function_definition") && !isTest;
}

function isPure({ evaluator }: Reader, file: SourceFile, node: PlainNode): boolean {
  if (node.is("binary_operator")) return isArray(evaluator.value(file, node));
  if (!node.is("call")) return false;
  const { keywords, spread, positional } = argumentsOf(node);
  const writes =
    keywords.some(({ name }) => /^(out|inplace|copy)$/.test(name)) || positional.some((each) => each.is("true"));
  const name = calledName(node);
  if (writes || spread || !(PURE.test(name) || PURE_ON_ARRAYS.test(name))) return false;
  const target = node.child("function");
  // NumPy takes `out` by position too.
  if (isNamed(target, ARRAY_LIBRARY)) return !isNamed(target, /^numpy/);
  const receiver = receiverOf(node);
  const value = evaluator.value(file, receiver);
  return receiver !== undefined && (isArray(value) || (!value && PURE.test(name)));
}

export function checkStatement(reader: Reader, file: SourceFile, statement: PlainNode): Fault[] {
  const [node] = statement.children;
  const scope = scopeOf(statement);
  if (!node || !isPure(reader, file, node) || !keepsResults(scope) || statement.above("try_statement")) return [];
  if (measures(scope)) return [];
  const receiver = node.is("call") ? receiverOf(node) : undefined;
  const isReadLater = (name: PlainNode): boolean =>
    referencesTo(file, name.text, scope).some(
      (use) => use.start > node.end && isRead(use) && bindingsOf(use).some((each) => bindingsOf(name).includes(each)),
    );
  const isPlain =
    receiver?.is("identifier") &&
    isReadLater(receiver) &&
    !statement.above("for_statement")?.child("left")?.text.includes(receiver.text);
  const what = node.is("call") ? `\`${calledName(node)}\` returns a new tensor` : "this computes a new tensor";
  return [
    {
      rule: "result-dropped",
      severity: "warning",
      node,
      subject: node.text.replace(/\s/g, ""),
      message: `${what}, and nothing keeps it`,
      patches: () => (receiver && isPlain ? [[before(node, `${receiver.text} = `)]] : []),
    },
  ];
}

const lastReadsIn = remembering(
  (scope: PlainNode) =>
    new Map(
      scope
        .find("identifier")
        .filter(isRead)
        .map((use) => [use.text, use]),
    ),
);

export function checkUnread(reader: Reader, file: SourceFile, node: PlainNode): Fault[] {
  const [target, value] = [node.child("left"), node.child("right")];
  const scope = scopeOf(node);
  if (!target?.is("identifier") || !value?.is("call", "binary_operator") || !node.parent?.is("expression_statement"))
    return [];
  const name = target.text;
  if (name.startsWith("_") || !keepsResults(scope) || file.scopes.boundIn(scope, name).length === 0) return [];
  if (lastReadsIn(scope).has(name) || looksAtVariables(scope)) return [];
  // A sum of losses has no effect but its value, and is what training is meant to minimise.
  const terms = new Set(
    value
      .find("identifier")
      .filter((each) => isRead(each) && suggests(each.text, "loss"))
      .map(({ text }) => text),
  );
  const returnsTerm = (): boolean =>
    scope
      .find("return_statement", "call")
      .some(
        (each) =>
          (each.is("return_statement") || calledName(each) === "backward") &&
          each.find("identifier").some(({ text }) => terms.has(text)),
      );
  const isTotal = suggests(name, "loss") && value.is("binary_operator") && terms.size > 1 && returnsTerm();
  if (!isTotal && !isArray(reader.evaluator.value(file, value))) return [];
  const old = counterpart(reader, scope);
  return [
    {
      rule: "result-dropped",
      severity: isTotal ? "warning" : "note",
      node,
      subject: `${titleOf(scope)} ${name}`,
      message: isTotal
        ? `\`${name}\` combines the losses, but only a part of it is used`
        : `\`${name}\` is computed, and nothing reads it`,
      lost: old && lastReadsIn(old).get(name),
    },
  ];
}
