import { argumentsOf } from "../../python/call-arguments.ts";
import { pythonLiteral } from "../../python/constants.ts";
import type { Api } from "../database/api.ts";
import type { Entry } from "../database/facts.ts";
import { libraryOf } from "../database/library.ts";
import { migrationsFor, synonyms } from "../database/migrations.ts";
import { definedByProject, describeHistory, type Fault, patchedByProject } from "../fault.ts";
import { freeKeywords, keywordPatches, type Misfit, placementPatches } from "../repair/arguments.ts";
import { adviceOf, isAbout, rewriteKeyword } from "../repair/migrate.ts";
import { didYouMean, nearest } from "../repair/nearest.ts";
import { replace } from "../repair/writing.ts";
import { describeSignatures, fits, type Match, matchCall, mismatches } from "../signatures.ts";
import type { Evaluator } from "../values/evaluator.ts";
import { calledFunction } from "../values/library-values.ts";
import { isArrayScope, type LibraryFunction, type Place } from "../values/value.ts";

/** A call of a library's function, laid against the overload that comes nearest. */
export interface LibraryCall extends Place {
  called: LibraryFunction;
  match: Match;
  /** The dotted names under which rules and migrations may know the function. */
  names: string[];
  /** For messages. */
  title: string;
}

const LONGEST_SIGNATURE = 300;

export function libraryCall(evaluator: Evaluator, { file, node }: Place): LibraryCall | undefined {
  const called = calledFunction(evaluator.api, evaluator.value(file, node.child("function")));
  if (!called) return undefined;
  const { scope, member, name, entry } = called;
  const given = argumentsOf(node);
  const unstated: Entry = { kind: "function", signatures: [{ parameters: ["*args", "**kwargs"] }] };
  const [match] = matchCall(entry.signatures ? entry : unstated, given);
  const names = evaluator.api.lineage(scope).map((each) => (member === "__init__" ? each : `${each}.${member}`));
  return match && { file, node, called, match, names: [name, ...names], title: name.replace(/\.__init__$/, "") };
}

function entryAt(api: Api, { scope, member }: LibraryFunction): Entry | undefined {
  return api.entry(scope, member);
}

export function faultOfCall({
  file,
  node,
  called,
}: LibraryCall): Pick<Fault, "file" | "call" | "library" | "exact" | "excuse"> {
  const { scope, member, name, exact, receiver } = called;
  const isOverridable = (!exact || (receiver?.kind === "projectInstance" && !receiver.exact)) && !isArrayScope(scope);
  const excuse = isOverridable ? definedByProject(member) : patchedByProject(name.split(".").at(-1) ?? name);
  return { file, call: node, library: libraryOf(scope), exact, excuse };
}

function listed(names: readonly string[]): string {
  return names.map((name) => `\`${name}\``).join(", ");
}

export function checkArguments({ api }: Evaluator, call: LibraryCall): Fault[] {
  const { node, called, match, title } = call;
  if (mismatches(match) === 0) return [];
  const given = argumentsOf(node);
  const common = { ...faultOfCall(call), rule: "wrong-arguments" as const };
  const { library } = common;
  const misfit = (release: string | undefined): Misfit => {
    const earlier = release === undefined ? undefined : entryAt(api.at(library, release), called);
    return { call, entry: called.entry, match, migrations: migrationsFor(call.names), earlier };
  };
  const signatures = describeSignatures(title, called.entry)
    .filter(({ length }) => length <= LONGEST_SIGNATURE)
    .slice(0, 3);

  const unknown = match.unknown.map((keyword): Fault => {
    const history = api.history(library, (other) => {
      const entry = entryAt(other, called);
      const named = entry?.signatures?.some(({ parameters }) =>
        parameters.some((each) => each.split("=")[0] === keyword.name),
      );
      return Boolean(named || entry?.also?.includes(keyword.name));
    });
    const wasRemoved = history.before.length > 0;
    const known = misfit(history.before[0]);
    const migrations = known.migrations.filter((migration) => isAbout(migration, keyword.name));
    const isPositional = match.parameters.some(({ name }) => name === keyword.name);
    const complaint = isPositional
      ? `takes \`${keyword.name}\` only by position`
      : `${wasRemoved ? "no longer takes" : "does not take"} \`${keyword.name}\``;
    const similar = (): string[] => {
      const free = freeKeywords(known);
      const renamed = [...migrations.flatMap(({ to }) => to ?? []), ...synonyms("keywords", keyword.name)].filter(
        (name) => free.includes(name),
      );
      return renamed.length > 0 || wasRemoved ? renamed.slice(0, 1) : nearest(keyword.name, free).names;
    };
    return {
      ...common,
      node: keyword.node.children[0] ?? keyword.node,
      subject: `${title}(${keyword.name}=)`,
      message: (version) => `\`${title}\` ${complaint} in ${version}`,
      attested: wasRemoved || history.after.length + migrations.length > 0,
      details: () => [
        ...(isPositional ? [] : describeHistory(library, history, "takes it")),
        ...adviceOf(migrations),
        ...didYouMean(similar()),
        ...signatures,
      ],
      patches: () => keywordPatches(known, keyword),
    };
  });
  const [doubled] = match.doubled;
  const [surplus] = match.surplus;
  if (!doubled && !surplus && unknown.length > 0) return unknown;

  const room = match.parameters.filter(({ byPosition }) => byPosition).length;
  const complaint = doubled
    ? `gets \`${doubled.name}\` twice, by position and by keyword,`
    : surplus
      ? `takes at most ${room} positional argument${room === 1 ? "" : "s"}, and gets ${given.positional.length},`
      : `needs ${listed(match.missing)}`;
  const history = api.history(library, (other) => fits(entryAt(other, called), given));
  const known = misfit(history.before[0]);
  const misplaced: Fault = {
    ...common,
    node: doubled?.node.children[0] ?? node,
    subject: `${title} ${complaint}`,
    message: (version) => `\`${title}\` ${complaint} in ${version}`,
    attested: history.before.length + history.after.length > 0,
    details: () => [
      ...describeHistory(library, history, "accepts this call"),
      ...adviceOf(known.migrations.filter(({ keyword }) => !keyword)),
      ...signatures,
    ],
    patches: () => placementPatches(known),
  };
  return [...unknown, misplaced];
}

// Keras looks a string up among the project's registered objects too.
const CUSTOM_OBJECTS = [
  "get_custom_objects",
  "register_keras_serializable",
  "custom_object_scope",
  "CustomObjectScope",
];

export function checkOptions(evaluator: Evaluator, call: LibraryCall): Fault[] {
  const { file, node, called, match, title } = call;
  return Object.entries(called.entry.options ?? {}).flatMap(([parameter, { values, caseless }]): Fault[] => {
    const argument = match.bound.get(parameter);
    const known = evaluator.value(file, argument);
    if (!argument || known?.kind !== "constant" || typeof known.value !== "string") return [];
    const word = caseless ? known.value.toLowerCase() : known.value;
    if (values.includes(word)) return [];
    const common = faultOfCall(call);
    const history = evaluator.api.history(
      common.library,
      (other) => entryAt(other, called)?.options?.[parameter]?.values.includes(word) ?? false,
    );
    const [origin] = known.origins;
    const keyword = argumentsOf(node).keywords.find(({ value }) => value === argument);
    const meant = (): string | undefined => {
      const { sure } = nearest(word, values);
      const longer = values.filter((value) => value.startsWith(word) || word.startsWith(value));
      return (
        synonyms("options", word.toLowerCase()).find((each) => values.includes(each)) ??
        sure ??
        (longer.length === 1 && word.length > 2 ? longer[0] : undefined)
      );
    };
    return [
      {
        ...common,
        node: argument,
        rule: "unknown-option",
        subject: `${title}(${parameter}=${word})`,
        message: (version) =>
          `\`${title}\` does not accept \`${parameter}=${pythonLiteral(known.value)}\` in ${version}`,
        attested: history.before.length + history.after.length > 0,
        origins: known.origins,
        excuse:
          common.library === "keras"
            ? { strings: CUSTOM_OBJECTS, pattern: new RegExp(CUSTOM_OBJECTS.join("|")) }
            : (reassigned(known.through) ?? common.excuse),
        details: () => [
          ...describeHistory(common.library, history, "accepts it"),
          ...(values.length <= 12 ? [`it accepts ${listed(values)}`] : didYouMean(nearest(word, values).names)),
        ],
        patches: () => {
          const migrated = keyword
            ? rewriteKeyword(
                call,
                keyword,
                migrationsFor(call.names).filter(({ when }) => when?.value),
              )
            : [];
          const value = meant();
          return [
            ...migrated,
            ...(value && origin?.file === file
              ? [[replace(origin.node, origin.node.text.replace(String(known.value), value))]]
              : []),
          ];
        },
      },
    ];
  });
}

/** The project may give another value to an attribute from which a constant was read. */
export function reassigned(attributes: readonly string[]): Fault["excuse"] {
  if (attributes.length === 0) return undefined;
  const pattern = `(?<!\\bself)\\.(${attributes.join("|")})\\s*[-+*/]*=(?!=)|setattr\\(\\s*(cfg|conf|arg|opt|setting)`;
  return { strings: [...attributes, "setattr("], pattern: new RegExp(pattern) };
}
