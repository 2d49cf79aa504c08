import { argumentsOf, calleeOf } from "../../python/call-arguments.ts";
import { didYouMean, nearest } from "../../support/nearest.ts";
import type { Api } from "../../values/database/api.ts";
import type { Entry } from "../../values/database/facts.ts";
import { libraryOf } from "../../values/database/library.ts";
import { migrationsFor, synonyms } from "../../values/database/migrations.ts";
import type { Evaluator } from "../../values/evaluator.ts";
import { calledFunction } from "../../values/library-values.ts";
import { describeSignatures, fits, type Match, matchCall, mismatches } from "../../values/signatures.ts";
import { isArrayScope, type LibraryFunction, type Place } from "../../values/value.ts";
import { definedByProject, describeHistory, type Fault, patchedByProject } from "../fault.ts";
import { freeKeywords, keywordPatches, type Misfit, placementPatches } from "../repair/arguments.ts";
import { adviceOf, isAbout } from "../repair/migrate.ts";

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
  const called = calledFunction(evaluator.api, evaluator.value(file, calleeOf(node)));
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

export function listed(names: readonly string[]): string {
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
