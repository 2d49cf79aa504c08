/** A witness with what its author says about it, and the files that hold such. */
import * as z from "zod";
import type { Evidence } from "../diagnose/verdicts/table.ts";
import type { Finding, WitnessRecord } from "../finding/finding.ts";
import { type PlainNode, parsePlain } from "../python/plain-tree.ts";
import type { Replacement } from "../repair/replacements.ts";
import { bare } from "../select/outline.ts";
import { UserError } from "../support/errors.ts";
import { LIMITS } from "../support/limits.ts";
import type { Site, Witness } from "../trace/protocol.ts";

/** Where a witness without a file of its own takes itself to be saved. */
export const WITNESS_PATH = "dgr-witness.py";
export const LONGEST_WITNESS = LIMITS.witnessCharacters;

export interface Suspicion {
  /** As the report calls it. */
  name: string;
  witness: Witness;
  claim?: string;
  /** The line that it blames. */
  named?: Site;
  patch?: Replacement[];
  /** The language model that wrote it. Without this or an `origin`, the user vouches for its use and its assertion. */
  writtenBy?: string;
  origin?: WitnessRecord["origin"];
  /** What it means that its assertion fails, if a law wrote that. */
  law?: Pick<Finding, "rule" | "message" | "details">;
  /** The class or the function that it is a use of. */
  owner?: { path: string; name: string };
  /** What its proposer knows of it. */
  ground?: Evidence["ground"];
  noValueHelps?: boolean;
}

export const replacement = z.object({ path: z.string(), line: z.int(), endLine: z.int(), text: z.string() });

/** All but `witness` may be absent. */
export const written = z.object({
  path: z.string().nullish(),
  line: z.int().nullish(),
  claim: z.string().nullish(),
  witness: z.string().max(LONGEST_WITNESS),
  patch: z.array(replacement).nullish(),
});
export type Written = z.infer<typeof written>;

const nameOf = (node: PlainNode): string => bare(node).child("name")?.text ?? "";

/** The tests that pytest would collect, by the names that it gives them. */
export function testsAmong(statements: readonly PlainNode[]): { test: string; node: PlainNode }[] {
  const isTest = (node: PlainNode): boolean => bare(node).is("function_definition") && nameOf(node).startsWith("test");
  return statements.flatMap((node) => {
    if (isTest(node)) return [{ test: nameOf(node), node }];
    const isSuite = nameOf(node).startsWith("Test") || /TestCase/.test(bare(node).child("superclasses")?.text ?? "");
    const methods = isSuite ? (bare(node).child("body")?.children.filter(isTest) ?? []) : [];
    return methods.map((method) => ({ test: `${nameOf(node)}::${nameOf(method)}`, node: method }));
  });
}

/** A file without any tests, or one that calls them itself, is a script. */
async function testsIn(text: string): Promise<string[]> {
  const statements = (await parsePlain(WITNESS_PATH, text))?.children ?? [];
  const tests = testsAmong(statements).map(({ test }) => test);
  const callsOne = statements.some(
    (node) => !nameOf(node) && node.find("call").some((call) => tests.includes(call.child("function")?.text ?? "")),
  );
  return callsOne ? [] : [...new Set(tests)];
}

/** One for each test in it. */
export async function suspicionsOf(
  { path, line, claim, witness, patch }: Written,
  about: Pick<Suspicion, "name" | "writtenBy"> & { savedAt?: string },
): Promise<Suspicion[]> {
  const text = witness.replace(/\r\n?/g, "\n");
  const tests = await testsIn(text);
  const withPath = <T extends { path: string }>(each: T): T => ({ ...each, path: each.path.replace(/^\.\//, "") });
  return (tests.length > 0 ? tests : [undefined]).map((test) => ({
    name: tests.length > 1 ? `${about.name}::${test}` : about.name,
    witness: { path: about.savedAt ?? WITNESS_PATH, text, test },
    claim: claim || undefined,
    named: path && line ? withPath({ path, line }) : undefined,
    patch: patch?.length ? patch.map(withPath) : undefined,
    writtenBy: about.writtenBy,
  }));
}

/** What `--witness` was given. `savedAt` is its path in the repository, if it lies there. */
export interface WitnessFile {
  name: string;
  text: string;
  savedAt?: string;
}

function writtenIn({ name, text }: WitnessFile): Written[] {
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (error) {
    throw new UserError(`--witness: ${name} is not valid JSON: ${(error as Error).message}`);
  }
  const isSingle = typeof data === "object" && data !== null && "witness" in data;
  const list = Array.isArray(data) ? data : isSingle ? [data] : undefined;
  const { data: file, error } = z
    .object({ suspicions: z.array(written) })
    .safeParse(list ? { suspicions: list } : data);
  const [issue] = error?.issues ?? [];
  if (!file) throw new UserError(`--witness: ${name}: \`${issue?.path.join(".") || "suspicions"}\`: ${issue?.message}`);
  return file.suspicions;
}

export async function suspicionsIn(file: WitnessFile): Promise<Suspicion[]> {
  const { name, text, savedAt } = file;
  if (!name.endsWith(".json") && !/^\s*(\[\s*)?\{\s*"/.test(text)) {
    if (!text.trim()) throw new UserError(`--witness: ${name} is empty`);
    if (text.length > LONGEST_WITNESS) throw new UserError(`--witness: ${name} has over ${LONGEST_WITNESS} characters`);
    return suspicionsOf({ witness: text }, { name, savedAt });
  }
  const all = writtenIn(file);
  const named = all.map((each, index) => suspicionsOf(each, { name: all.length > 1 ? `${name} #${index + 1}` : name }));
  return (await Promise.all(named)).flat();
}
