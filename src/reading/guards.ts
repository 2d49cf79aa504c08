import type { PlainNode } from "../python/plain-tree.ts";
import { fileOf } from "../python/source-file.ts";
import { remembering } from "../support/collections.ts";
import { isGuarded } from "../values/guards.ts";

const SILENCED =
  /#\s*(noqa(?!:)|noqa:.*\bF(82\d|841|40[15])|type:\s*ignore|pylint:\s*disable=.*(undefined|no-member))/i;

function isSilenced({ source, start }: PlainNode): boolean {
  const end = source.indexOf("\n", start);
  return SILENCED.test(source.slice(start, end < 0 ? undefined : end));
}

function catchesNameError(node: PlainNode): boolean {
  const attempt = node.above("try_statement");
  if (!attempt) return false;
  const caught = attempt.children.filter((each) => each.is("except_clause")).map(({ children }) => children[0]);
  return (
    caught.some((each) => each?.find("identifier").some(({ text }) => /^(Name|UnboundLocal)Error$/.test(text))) ||
    catchesNameError(attempt)
  );
}

const firstExitEnd = remembering(
  ({ children }: PlainNode) => children.find((each) => each.is("return_statement", "raise_statement"))?.end ?? Infinity,
);

function followsExit(node: PlainNode): boolean {
  const { parent } = node;
  if (!parent) return false;
  return (parent.is("block") && firstExitEnd(parent) <= node.start) || followsExit(parent);
}

/** Whether the code never runs, or its author has provided for its failing. */
export function isProvidedFor(node: PlainNode): boolean {
  return isSilenced(node) || catchesNameError(node) || followsExit(node) || isGuarded(fileOf(node), node);
}
