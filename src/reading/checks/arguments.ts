/** Arguments that fit their function, and do not get where they were meant to. */

import { argumentsOf } from "../../python/call-arguments.ts";
import { replace } from "../../python/edits.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import type { SourceFile } from "../../python/source-file.ts";
import { matchSignature } from "../../values/signatures.ts";
import { calleeAt } from "../callees.ts";
import { titleOf } from "../earlier.ts";
import type { Fault, Reader } from "../fault.ts";
import { functionTarget } from "./calls.ts";

const SMALLEST_TELLING_SIZE = 8;
const KINDS: Record<string, string> = {
  true: "bool",
  false: "bool",
  integer: "number",
  float: "number",
  string: "str",
};

const spokenName = (node: PlainNode): string => (node.is("attribute") ? node.child("attribute") : node)?.text ?? "";

function kindOf(definition: PlainNode, name: string): string | undefined {
  const parameter = definition.child("parameters")?.children.find((each) => each.text.match(/\w+/)?.[0] === name);
  const annotation = parameter?.child("type")?.text.replace(/^(int|float)$/, "number");
  return KINDS[parameter?.child("value")?.type ?? ""] ?? Object.values(KINDS).find((kind) => kind === annotation);
}

export function checkSwapped(reader: Reader, _: SourceFile, node: PlainNode): Fault[] {
  const given = argumentsOf(node);
  const callee = given.positional.length > 1 && calleeAt(reader.evaluator, node);
  if (!callee) return [];
  const { definition, parameters } = functionTarget(callee);
  const { bound } = matchSignature({ parameters }, given);
  for (const [name, first] of bound) {
    const other = spokenName(first);
    const second = bound.get(other);
    if (!second || other === name || spokenName(second) !== name || !given.positional.includes(second)) continue;
    const kinds = [name, other].map((each) => kindOf(definition, each));
    // Beside a parameter of unknown kind, only a switch stands out: a number may have been given to both.
    if (kinds[0] === kinds[1] || (kinds.includes(undefined) && !kinds.includes("bool"))) continue;
    const title = titleOf(definition).replace(/\.__init__$/, "");
    return [
      {
        rule: "arguments-swapped",
        severity: "warning",
        node,
        subject: `${title} ${name} ${other}`,
        message: `\`${title}\` gets \`${first.text}\` as its \`${name}\`, and \`${second.text}\` as its \`${other}\``,
        origins: [first, second, definition.child("parameters") ?? definition],
        patches: () => [[replace(first, second.text), replace(second, first.text)]],
      },
    ];
  }
  return [];
}

export function checkIgnored(_: Reader, __: SourceFile, definition: PlainNode): Fault[] {
  const body = definition.child("body");
  return (definition.child("parameters")?.children ?? []).flatMap((parameter): Fault[] => {
    const [name, value] = [parameter.child("name")?.text, parameter.child("value")];
    if (!body || !name || !value?.is("integer") || Number(value.text) < SMALLEST_TELLING_SIZE) return [];
    const isRead = body.find("identifier").some((each) => ["locals", name].includes(each.text) && !isLabel(each));
    const [written, ...more] = isRead ? [] : body.find("integer").filter(({ text }) => text === value.text);
    const label = written?.parent?.is("keyword_argument") ? written.parent.child("name")?.text : name;
    if (!written || label !== name || /save_hyperparameters|@register_to_config/.test(definition.parent?.text ?? ""))
      return [];
    return [
      {
        rule: "argument-ignored",
        severity: "warning",
        node: written,
        subject: `${titleOf(definition)} ${name}`,
        message: `\`${titleOf(definition)}\` never reads \`${name}\`, and has its default, ${value.text}, written out here`,
        origins: [written, parameter],
        patches: () => (more.length === 0 ? [[replace(written, name)]] : []),
      },
    ];
  });
}

const isLabel = (node: PlainNode): boolean => !!node.parent?.is("keyword_argument") && node.parent.children[0] === node;
