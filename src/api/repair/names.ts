import { argumentsOf, callOf } from "../../python/call-arguments.ts";
import { after, indentOf, removeItem, replace } from "../../python/edits.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import type { Binding } from "../../python/scopes.ts";
import { referencesTo, type SourceFile } from "../../python/source-file.ts";
import { nearest } from "../../support/nearest.ts";
import type { Api } from "../../values/database/api.ts";
import { type Migration, migrationsFor } from "../../values/database/migrations.ts";
import { isArrayScope, type Place } from "../../values/value.ts";
import type { Patch } from "../fault.ts";
import { rewriteAttribute, rewriteCall } from "./migrate.ts";
import { write } from "./writing.ts";

const LIGHTNING_HOMES = ["callbacks", "loggers", "strategies", "profilers", "plugins", "utilities"];

/** Where a name may be looked for in the wrong place. */
const HOMES: Record<string, string[]> = {
  torch: [
    "nn",
    "nn.functional",
    "",
    "linalg",
    "fft",
    "special",
    "optim",
    "optim.lr_scheduler",
    "nn.init",
    "nn.utils",
    "nn.utils.rnn",
    "nn.parallel",
    "utils.data",
    "amp",
    "autograd",
    "distributions",
  ],
  torchvision: ["transforms", "transforms.functional", "models", "datasets", "ops", "utils", "io", "transforms.v2"],
  numpy: ["", "linalg", "random", "exceptions", "fft", "lib.stride_tricks"],
  tensorflow: ["", "math", "linalg", "random", "nn", "io", "image", "signal", "debugging", "data"],
  keras: [
    "",
    "ops",
    "layers",
    "utils",
    "optimizers",
    "optimizers.schedules",
    "losses",
    "metrics",
    "callbacks",
    "random",
  ],
  jax: ["", "numpy", "nn", "tree_util", "random", "lax", "numpy.linalg", "nn.initializers", "sharding"],
  flax: ["linen", "core"],
  optax: ["", "losses", "schedules", "contrib"],
  lightning: LIGHTNING_HOMES.map((home) => `pytorch.${home}`),
  pytorch_lightning: LIGHTNING_HOMES,
  transformers: ["", "utils", "pytorch_utils", "integrations"],
};

/** A name that is missing from a scope. */
export interface Missing {
  api: Api;
  scope: string;
  /** The dotted name by which the code reached the scope. */
  path: string;
  member: string;
  isInstance: boolean;
  migrations: Migration[];
  /** Whether another release has it, so that it is no misspelling. */
  isReal: boolean;
}

/** A member of a module that is itself missing. */
export function memberOfMissing(api: Api, module: string, member: string): Missing {
  const scope = /^(tensorflow\.keras|\w+)/.exec(module)?.[0] ?? module;
  const migrations = migrationsFor([`${module}.${member}`]).filter(({ keyword }) => !keyword);
  return { api, scope, path: module, member, isInstance: false, migrations, isReal: true };
}

/** The same name in the library's other modules. */
export function elsewhere({ api, scope, member, isInstance }: Missing): string[] {
  if (isInstance ? !isArrayScope(scope) : api.header(scope)?.kind !== "module") return [];
  const library = scope.replace(/^tensorflow\.keras/, "keras").split(".", 1)[0] ?? "";
  const homes = (HOMES[library] ?? []).map((home) => [library, home].filter(Boolean).join("."));
  // A function of tensors is not the one of that name for weights or distributions.
  const isSpecial = (home: string): boolean => /^[a-z].*[^_]$/.test(member) && /\.(init|distributions)$/.test(home);
  const found = homes.filter(
    (home) => /^(class|function)$/.test(api.entry(home, member)?.kind ?? "") && !isSpecial(home),
  );
  // For an array's method, only a function that takes the array first will do.
  const takesArray = (home: string): boolean =>
    /^(input|self|tensor|a|x|x1|A|m|ary|arr|array)$/.test(
      api.entry(home, member)?.signatures?.[0]?.parameters[0] ?? "",
    );
  return found.filter((home) => !isInstance || takesArray(home)).map((home) => `${home}.${member}`);
}

export function suggestions(missing: Missing): string[] {
  const { api, scope, path, member, isReal, migrations } = missing;
  const renamed = migrations.flatMap(({ to, keyword, call }) =>
    keyword ? [] : (to ?? /^\w+(\.\w+)+/.exec(call ?? "")?.[0] ?? []),
  );
  const similar = isReal ? [] : nearest(member, api.members(scope)).names.map((name) => `${path}.${name}`);
  const compatible =
    api.resolve(`${path}.${member}`.replace(/^tensorflow\./, "tensorflow.compat.v1.")) && path.startsWith("tensorflow")
      ? [`${path}.${member}`.replace(".", ".compat.v1.")]
      : [];
  return [...new Set(migrations.length > 0 ? renamed : [...elsewhere(missing), ...compatible, ...similar])].slice(0, 3);
}

/** `nn.relu(x)` means the function and `nn.linear(4, 8)` the class. */
function wantsClass(use: PlainNode): boolean {
  const call = callOf(use);
  if (!call) return use.parent?.field === "superclasses";
  const [first] = argumentsOf(call).positional;
  const isBuilding = call.above("function_definition")?.child("name")?.text === "__init__";
  return isBuilding || !first || /^(integer|float)$/.test(first.type) || callOf(call) !== undefined;
}

/** Dotted names, or for an instance bare members, that can stand in for the missing one. Best first. */
function replacements(missing: Missing, use?: PlainNode): string[] {
  const { api, scope, path, member, isInstance, isReal, migrations } = missing;
  const own = migrations.filter(({ keyword }) => !keyword);
  if (own.length > 0) return own.flatMap(({ to }) => to ?? []);
  const spelt = isReal ? undefined : nearest(member, api.members(scope)).sure;
  if (isInstance) return spelt ? [spelt] : [];
  const moved = elsewhere(missing).slice(0, 1);
  if (!spelt) return moved;
  if (spelt === `${member}_` && scope.endsWith(".init")) return [`${path}.${spelt}`];
  const isClass = api.entry(scope, spelt)?.kind === "class";
  const differsInKind = moved.length > 0 && (api.resolve(moved[0] ?? "")?.kind === "class") !== isClass;
  const prefersSpelt = differsInKind ? use !== undefined && wantsClass(use) === isClass : moved.length === 0;
  return prefersSpelt ? [`${path}.${spelt}`] : moved;
}

/** Patches for `owner.member`. */
export function attributePatches(missing: Missing, place: Place): Patch[] {
  const { file, node } = place;
  const [owner, name] = node.children;
  const call = callOf(node);
  if (!owner || !name) return [];
  const rewritten = call
    ? rewriteCall({ file, node: call }, missing.migrations)
    : rewriteAttribute(place, missing.migrations);
  const renamed = replacements(missing, node).flatMap((to) => {
    const sibling = missing.isInstance
      ? to
      : to.startsWith(`${missing.path}.`)
        ? to.slice(missing.path.length + 1)
        : undefined;
    const elsewhereWritten = sibling && !sibling.includes(".") ? [] : write(place, to);
    // A library that is not imported can be reached through the owner, but a submodule that is not cannot.
    const isBetter = elsewhereWritten[0]?.slice(1).every(({ text }) => text.includes("."));
    return sibling && !isBetter ? [[replace(name, sibling)]] : elsewhereWritten;
  });
  const asFunction =
    call && missing.isInstance && missing.migrations.length === 0 ? elsewhere(missing).slice(0, 1) : [];
  const templates = asFunction.map((dotted) => ({ name: "", source: "", call: `${dotted}({self}, {...})` }));
  return [...rewritten, ...(call ? rewriteCall({ file, node: call }, templates) : []), ...renamed];
}

/** Patches for a name that a star import used to bring. */
export function barePatches(missing: Missing, place: Place): Patch[] {
  const prefix = `${missing.path}.`;
  return replacements(missing, place.node).flatMap((to) =>
    write(place, to.startsWith(prefix) ? to.slice(prefix.length) : to),
  );
}

/** Takes one item out of an import statement, and puts another statement, if any, after it. */
function moveImport(item: PlainNode, statementText?: string): Patch {
  const statement = item.parent ?? item;
  const isAlone = statement.children.filter(({ field }) => field === "name").length === 1;
  if (isAlone)
    return [
      statementText || statement.parent?.children.length === 1
        ? replace(statement, statementText ?? "pass")
        : removeItem(statement),
    ];
  return [removeItem(item), ...(statementText ? [after(statement, `\n${indentOf(statement)}${statementText}`)] : [])];
}

function importOf(dotted: string, name: string): string {
  const [, module, member] = /^(?:(.*)\.)?(\w+)$/.exec(dotted) ?? [];
  if (!module) return `${name} = ${dotted}`;
  return `from ${module} import ${member}${member === name ? "" : ` as ${name}`}`;
}

/** Patches for one item of `from module import …`, with its uses. */
export function importPatches(missing: Missing, file: SourceFile, binding: Binding): Patch[] {
  const { node: item, name } = binding;
  const uses = referencesTo(file, name).filter(
    (use) =>
      use.field !== "attribute" &&
      !use.above("import_statement", "import_from_statement") &&
      file.scopes.reaching(name, use).includes(binding),
  );
  const rewritten = uses.map((use) =>
    callOf(use) ? rewriteCall({ file, node: use.parent ?? use }, missing.migrations)[0] : undefined,
  );
  const inlined =
    uses.length > 0 && rewritten.every(Boolean)
      ? [[...moveImport(item), ...rewritten.flatMap((patch) => patch ?? [])]]
      : [];
  const moved = replacements(missing, uses[0]).map((written) => {
    const to = missing.path.startsWith("tensorflow.keras") ? written.replace(/^keras\./, "tensorflow.keras.") : written;
    const member = to.split(".").at(-1) ?? to;
    const isFree = referencesTo(file, member).length === 0 && to.includes(".");
    // A name that nothing here uses is there for other files.
    const local =
      item.type !== "aliased_import" &&
      uses.length > 0 &&
      isFree &&
      !/__all__/.test(file.text) &&
      !file.path.endsWith("__init__.py")
        ? member
        : name;
    const renames = local === name ? [] : uses.map((use) => replace(use, local));
    const staysPut = to === `${missing.path}.${member}`;
    return [
      ...(staysPut
        ? [replace(item, member === local ? member : `${member} as ${local}`)]
        : moveImport(item, importOf(to, local))),
      ...renames,
    ];
  });
  return [...inlined, ...moved];
}
