import { argumentsOf } from "../../python/call-arguments.ts";
import { pythonLiteral } from "../../python/constants.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { didYouMean, nearest } from "../../support/nearest.ts";
import { migrationsFor, synonyms } from "../../values/database/migrations.ts";
import type { Evaluator } from "../../values/evaluator.ts";
import { describeHistory, type Excuse, type Fault, type Patch, reassigned } from "../fault.ts";
import { rewriteKeyword } from "../repair/migrate.ts";
import { rewriteConstant } from "../repair/writing.ts";
import { faultOfCall, type LibraryCall, listed } from "./calls.ts";

// Keras looks a string up among the project's registered objects too.
const REGISTERS = ["get_custom_objects", "register_keras_serializable", "custom_object_scope", "CustomObjectScope"];
const REGISTERED: Excuse = { strings: REGISTERS, pattern: new RegExp(REGISTERS.join("|")) };
const MOST_LISTED = 12;

function meant(word: string, values: string[]): string | undefined {
  const sharingStart = values.filter((value) => word.length > 2 && (value.startsWith(word) || word.startsWith(value)));
  const sameWord = synonyms("options", word.toLowerCase()).find((each) => values.includes(each));
  return sameWord ?? nearest(word, values).sure ?? (sharingStart.length === 1 ? sharingStart[0] : undefined);
}

function migrated(call: LibraryCall, argument: PlainNode): Patch[] {
  const keyword = argumentsOf(call.node).keywords.find(({ value }) => value === argument);
  const aboutValues = migrationsFor(call.names).filter(({ when }) => when?.value);
  return keyword ? rewriteKeyword(call, keyword, aboutValues) : [];
}

export function checkOptions(evaluator: Evaluator, call: LibraryCall): Fault[] {
  const { file, called, match, title } = call;
  return Object.entries(called.entry.options ?? {}).flatMap(([parameter, { values, caseless }]): Fault[] => {
    const argument = match.bound.get(parameter);
    const known = evaluator.value(file, argument);
    if (!argument || known?.kind !== "constant" || typeof known.value !== "string") return [];
    const word = caseless ? known.value.toLowerCase() : known.value;
    // Keras lists its optimizers by class, and takes `rmsprop` and `adam_w` for them too.
    const namesClass = (value: string): boolean =>
      /^[A-Z]/.test(value) && value.toLowerCase() === word.replaceAll("_", "");
    if (values.includes(word) || values.some(namesClass)) return [];
    const common = faultOfCall(call);
    const history = evaluator.api.history(common.library, (other) =>
      Boolean(other.entry(called.scope, called.member)?.options?.[parameter]?.values.includes(word)),
    );
    const written = `${parameter}=${pythonLiteral(known.value)}`;
    const fault: Fault = {
      ...common,
      node: argument,
      rule: "unknown-option",
      subject: `${title}(${written})`,
      message: (version) => `\`${title}\` does not accept \`${written}\` in ${version}`,
      attested: history.before.length + history.after.length > 0,
      origins: known.origins,
      excuse: common.library === "keras" ? REGISTERED : (reassigned(known.through) ?? common.excuse),
      details: () => [
        ...describeHistory(common.library, history, "accepts it"),
        ...(values.length <= MOST_LISTED ? [`it accepts ${listed(values)}`] : didYouMean(nearest(word, values).names)),
      ],
      patches: () => [...migrated(call, argument), ...rewriteConstant(known, meant(word, values))],
    };
    return [fault];
  });
}
