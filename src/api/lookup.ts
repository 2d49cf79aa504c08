import MiniSearch from "minisearch";
import { Api } from "../values/database/api.ts";
import type { Entry } from "../values/database/facts.ts";
import { Database, libraryOf } from "../values/database/library.ts";
import { allMigrations, type Migration, migrationsFor } from "../values/database/migrations.ts";
import { describeSignatures } from "../values/signatures.ts";
import { targetOf } from "./targets.ts";

const SHORT_NAMES: Record<string, string> = {
  np: "numpy",
  nn: "torch.nn",
  F: "torch.nn.functional",
  tf: "tensorflow",
  jnp: "jax.numpy",
  pl: "pytorch_lightning",
  L: "lightning",
  Tensor: "torch.Tensor",
};

/** One form of a name, and the releases that have it in that form. */
export interface ApiForm {
  signatures: string[];
  releases: string[];
  deprecated: boolean;
}

export interface ApiDescription {
  name: string;
  library: string;
  kind: Entry["kind"];
  /** Newest first. */
  forms: ApiForm[];
  /** The known releases that do not have it. */
  lacking: string[];
  migrations: string[];
}

function inFull(name: string): string {
  return name.replace(/^\w+(?=\.)/, (root) => SHORT_NAMES[root] ?? root);
}

function apiOf(database: Database, installed?: ReadonlyMap<string, string>): Api {
  const versions = { installed, pins: new Map(), moved: new Set<string>() };
  return new Api(database, (library) => targetOf(database, versions, library)?.releases[0]);
}

function callableAt(api: Api, name: string): Entry | undefined {
  const entry = api.resolve(name);
  const built = entry?.kind === "class" && entry.to ? api.own(entry.to, "__init__") : undefined;
  return entry && { ...built, ...entry };
}

/** The real signatures of dotted names, at the installed releases or else the newest. Unknown names give none. */
export function signaturesOf(names: readonly string[], installed?: ReadonlyMap<string, string>): string[] {
  const api = apiOf(new Database(), installed);
  return [...new Set(names.map(inFull))].flatMap((name) =>
    describeSignatures(name, callableAt(api, name) ?? { kind: "value" }),
  );
}

function describeMigration({ name, keyword, parameters, to, call, arguments: replaced, advice }: Migration): string {
  const old =
    name.replaceAll("\\.", ".") + (keyword ? `(${keyword}=)` : parameters ? `(${parameters.join(", ")})` : "");
  const now = to ?? call ?? replaced;
  const change = now === undefined ? undefined : now === "" ? "drop the argument" : `use ${now}`;
  return `${old}: ${[change, advice].filter(Boolean).join("; ")}`;
}

function words(text: string): string[] {
  return text
    .split(/\W+/)
    .flatMap((word) => [word, ...word.split(/_|(?<=[a-z])(?=[A-Z])/)])
    .filter(Boolean);
}

/** The curated migrations nearest to a text, such as an error message with its line of code. One line each. */
export function similarMigrations(text: string, count = 3): string[] {
  const migrations = allMigrations();
  const index = new MiniSearch({ fields: ["line"], tokenize: (each) => [...new Set(words(each))] });
  index.addAll(
    migrations.map(({ name, keyword = "" }, id) => ({ id, line: `${name.replaceAll("\\w", " ")} ${keyword}` })),
  );
  return index
    .search(text.slice(0, 2000))
    .slice(0, count)
    .flatMap(({ id }) => migrations[id] ?? [])
    .map(describeMigration);
}

function describe(database: Database, name: string): ApiDescription[] {
  const library = libraryOf(name);
  const newest = apiOf(database);
  const forms = new Map<string, ApiForm>();
  const lacking: string[] = [];
  let kind: Entry["kind"] | undefined;
  for (const release of database.library(library)?.releases ?? []) {
    const entry = callableAt(newest.at(library, release), name);
    if (!entry) {
      lacking.push(release);
      continue;
    }
    kind = entry.kind;
    const form = { signatures: describeSignatures(name, entry), deprecated: entry.deprecated !== undefined };
    forms.set(JSON.stringify(form), {
      ...form,
      releases: [...(forms.get(JSON.stringify(form))?.releases ?? []), release],
    });
  }
  const shown = [...forms.keys()].join();
  const migrations = migrationsFor([name])
    .filter(({ keyword }) => !keyword || new RegExp(`\\b(${keyword})=`).test(shown))
    .map((migration) => describeMigration({ ...migration, name }));
  return kind ? [{ name, library, kind, forms: [...forms.values()].reverse(), lacking, migrations }] : [];
}

/** The name itself if the database has it, else the names that come nearest. */
export function searchApis(query: string, count: number): ApiDescription[] {
  const database = new Database();
  const name = inFull(query.trim());
  const exact = describe(database, name);
  if (exact.length > 0) return exact;

  const asked = words(name).map((word) => word.toLowerCase());
  const named = database.names.filter((library) => asked.includes(library));
  const sought = asked.filter((word) => !named.includes(word));
  const candidates = new Set<string>();
  for (const library of named.length > 0 ? named : database.names) {
    for (const [scope, members] of database.library(library)?.scopes() ?? []) {
      // Indexing every name would take seconds, so only those that share the start of a word are.
      const isNear = (member: string): boolean =>
        sought.some((word) => member.toLowerCase().includes(word.slice(0, 3)));
      // A class that a module only imports is listed under its own name.
      const isAtHome = (member: string): boolean =>
        members[member]?.some(([, { to }]) => !to || to === `${scope}.${member}`) ?? false;
      const found = Object.keys(members).filter(
        (member) => /^[A-Za-z]/.test(member) && isNear(member) && isAtHome(member),
      );
      if (!scope.includes("._")) for (const member of found) candidates.add(`${scope}.${member}`);
    }
  }
  const index = new MiniSearch({ fields: ["id", "member"], tokenize: words });
  index.addAll([...candidates].map((id) => ({ id, member: id.slice(id.lastIndexOf(".") + 1) })));
  const shortFirst = (id: string): number => 1 / id.split(".").length;
  const hits = index.search(sought.join(" "), {
    fuzzy: 0.25,
    prefix: true,
    boost: { member: 3 },
    boostDocument: shortFirst,
  });
  return hits
    .slice(0, 3 * count)
    .flatMap(({ id }) => describe(database, id))
    .slice(0, count);
}
