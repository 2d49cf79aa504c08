/** Turns a way to set a size into edits, worded as the author would. */
import { ancestry, dependsOn, type Size } from "../../../diagnose/sizes.ts";
import { argumentOf } from "../../../python/call-arguments.ts";
import { type FileSplice, factor, replace } from "../../../python/edits.ts";
import { bindingsOf, lastName } from "../../../python/names.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { Span } from "../../../trace/protocol.ts";
import type { Situation } from "../../situation.ts";
import type { Slot, Way } from "./slots.ts";
import { type Wording, wordingsFor } from "./wordings.ts";

export interface SizeEdit {
  splices: FileSplice[];
  /** How far it is from what an author would write. */
  penalty: number;
}

function directionsWording(node: PlainNode, { size, wanted }: Slot, other: Size): Wording[] {
  const isDoubled = wanted === 2 * size.value && ancestry(other).some(({ label }) => label === "two directions");
  const calls = node.above("function_definition")?.find("call") ?? [];
  const [flag] = calls.flatMap((call) => argumentOf(call, "bidirectional") ?? []);
  return isDoubled && flag && !flag.is("true")
    ? [{ text: `${factor(node)} * (2 if ${flag.text} else 1)`, penalty: -1 }]
    : [];
}

/** The flags that we set, and those without which the new lines that made a size would not have run. */
function switchesBehind(situation: Situation, size: Size): Record<string, unknown> {
  const { overrides, options } = situation.problem.comparison.build;
  const sites = ancestry(size).filter(({ site }) => situation.changes.at(site));
  const tests = sites.map(({ site }) => situation.nodesAt(site)[0]?.above("block")?.parent?.child("condition"));
  return { ...Object.fromEntries(tests.map((test) => [lastName(test), true])), ...options, ...overrides };
}

/** A size that is wrong only with a flag set must stay as it is without the flag. */
function underFlag(switches: Record<string, unknown>, node: PlainNode, text: string): string {
  const local = node.above("function_definition")?.find("identifier", "attribute") ?? [];
  // An option of the script, such as `args.deep`, can be read anywhere in the file.
  const global = node
    .above("module")
    ?.find("attribute")
    .filter((each) => /^(?!self|config|cfg)\w+\.\w+$/.test(each.text));
  const branch = node.above("if_statement", "conditional_expression");
  const flag = Object.keys(switches)
    .filter((name) => name && typeof switches[name] === "boolean")
    .flatMap((name) => [...local, ...(global ?? [])].find((each) => lastName(each) === name) ?? [])
    .find((each) => !branch?.text.includes(each.text) && !text.includes(each.text));
  if (!flag || node.above("parameters")) return text;
  const [on, off] = switches[lastName(flag)] ? [text, node.text] : [node.text, text];
  const choice = `${on} if ${flag.text} else ${off}`;
  return node.parent?.is("binary_operator") ? `(${choice})` : choice;
}

export function editsFor(situation: Situation, { slots, isFactor, depth }: Way, other: Size): SizeEdit[] {
  const [slot] = slots as [Slot];
  const node = slots.length === 1 ? situation.nodeOf(slot.size.span) : undefined;
  const written = (at: PlainNode, text: string): FileSplice[] => [
    replace(at, underFlag(switchesBehind(situation, other), at, text)),
  ];
  if (slot.size.kind !== "passed") {
    const known = ancestry(other).map(({ value }) => value);
    const isCarried = slots.every(({ size, wanted }) => situation.changes.turned(size.value, wanted));
    const isExplained =
      !isFactor || slots.every(({ size, wanted }) => known.includes(wanted) && !known.includes(size.value));
    const penalty = (isCarried ? 0.7 : isExplained ? 1.2 : slots.length > 1 ? 2.2 : 3.5) + depth / 100;
    // A value in a configuration file is there to be set, and the code that reads it should stay.
    const bonus = slot.size.kind === "config" && !isFactor ? 1.5 : 0;
    const plain = slots.map(({ size, wanted }) => replace(situation.rangeOf(size.span as Span), String(wanted)));
    return [{ splices: node ? written(node, String(slot.wanted)) : plain, penalty: penalty - bonus }];
  }
  if (!node || dependsOn(slot.size, "input")) return [];
  // A parameter is there to be passed, so its caller goes before a global in its place.
  const isParameter = bindingsOf(node).some(({ kind }) => kind === "parameter");
  const locals =
    node
      .above("function_definition")
      ?.find("identifier", "integer")
      .map(({ text }) => text) ?? [];
  const bypasses = (text: string): boolean => isParameter && !text.match(/\w+/g)?.some((name) => locals.includes(name));
  return [...directionsWording(node, slot, other), ...wordingsFor(node, slot.size, slot.wanted, other)].map(
    ({ text, penalty }) => ({
      splices: written(node, text),
      penalty: penalty + depth / 4 + Number(isFactor) + 2 * Number(bypasses(text)),
    }),
  );
}
