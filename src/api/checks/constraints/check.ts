import { compareVersions } from "../../../environment/pins-version.ts";
import { argumentsOf } from "../../../python/call-arguments.ts";
import type { Constant } from "../../../python/constants.ts";
import { replace } from "../../../python/edits.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { Evaluator } from "../../../values/evaluator.ts";
import type { Known, Place, Value } from "../../../values/value.ts";
import { type BaseValues, type Fault, type Patch, reassigned } from "../../fault.ts";
import { faultOfCall, type LibraryCall } from "../calls.ts";
import type { Constraint, Inspection } from "./inspection.ts";
import { KERAS_CONSTRAINTS } from "./keras.ts";
import { OTHER_CONSTRAINTS } from "./others.ts";
import { TORCH_LAYER_CONSTRAINTS } from "./torch-layers.ts";
import { TORCH_TRAINING_CONSTRAINTS } from "./torch-training.ts";
import { TORCH_VALUE_CONSTRAINTS } from "./torch-values.ts";

const CONSTRAINTS = [
  ...TORCH_LAYER_CONSTRAINTS,
  ...TORCH_TRAINING_CONSTRAINTS,
  ...TORCH_VALUE_CONSTRAINTS,
  ...KERAS_CONSTRAINTS,
  ...OTHER_CONSTRAINTS,
];

const byName = new Map<string, Constraint[]>();

function constraintsFor(names: string[]): Constraint[] {
  const found = byName.get(`${names}`) ?? CONSTRAINTS.filter((each) => names.some((name) => each.names.test(name)));
  byName.set(`${names}`, found);
  return found;
}

function parseDefault(text: string | undefined): Constant | undefined {
  if (text === undefined || text === "...") return undefined;
  const words: Record<string, Constant> = { None: null, True: true, False: false };
  if (text in words) return words[text];
  return /^'(.*)'$/.exec(text)?.[1] ?? (Number.isNaN(Number(text)) ? undefined : Number(text));
}

/** The last resort: where nothing carries the change forward, the number that it edited is itself the slip. */
function restored(origins: readonly Place[], base: BaseValues): Patch[] {
  const distinct = new Map(origins.map(({ node, file }) => [node, file.path]));
  return [...distinct].reverse().flatMap(([node, path]) => {
    const old = base.get(node);
    return old?.isAlone ? [[{ ...replace(node, old.text), path }]] : [];
  });
}

export function checkConstraints(evaluator: Evaluator, call: LibraryCall): Fault[] {
  const { file, node, match, names, title } = call;
  const applicable = constraintsFor(names);
  if (applicable.length === 0) return [];
  const common = faultOfCall(call);
  const { positional, keywords, spread } = argumentsOf(node);
  // A function whose signature is not known still names its keywords.
  const bound = new Map([...keywords.map(({ name, value }) => [name, value] as const), ...match.bound]);
  return applicable.flatMap(({ isBroken, needs, patches }): Fault[] => {
    const read: Known[] = [];
    const evaluate = (argument: PlainNode | undefined): Value | undefined => {
      const value = evaluator.value(file, argument);
      if (value?.kind === "constant") read.push(value);
      return value;
    };
    const constant = (name: string): Constant | undefined => {
      const value = evaluate(bound.get(name));
      if (bound.has(name) || spread || match.unknown.length > 0)
        return value?.kind === "constant" ? value.value : undefined;
      return parseDefault(match.parameters.find((parameter) => parameter.name === name)?.default);
    };
    const inspection: Inspection = {
      call: node,
      file,
      positional,
      keywords,
      spread,
      evaluate,
      constant,
      since: (release) => compareVersions(evaluator.api.releaseOf(common.library) ?? "0", release) >= 0,
      has: (name) => evaluator.api.resolve(name) !== undefined,
      node: (name) => bound.get(name),
      number: (name) => (typeof constant(name) === "number" ? Number(constant(name)) : Number.NaN),
      isSet: (name) => {
        const value = evaluate(bound.get(name));
        if (value) return value.kind === "constant" ? value.value !== null : "exact" in value && value.exact;
        return /^(tuple|list)$/.test(bound.get(name)?.type ?? "");
      },
    };
    if (!isBroken(inspection)) return [];
    const origins = read.flatMap((known) => known.origins);
    const complaint = typeof needs === "string" ? needs : needs(inspection);
    return [
      {
        ...common,
        node,
        rule: "conflicting-arguments",
        subject: `${title} ${complaint}`,
        message: () => `\`${title}\` ${complaint}`,
        attested: true,
        origins,
        excuse: reassigned(read.flatMap(({ through }) => through)) ?? common.excuse,
        patches: (base) => [...(patches?.(inspection, base) ?? []), ...restored(origins, base)],
      },
    ];
  });
}
