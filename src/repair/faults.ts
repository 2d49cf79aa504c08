/** The fault that a strategy is to mend, and the syntax at its places. */
import { argumentsOf } from "../python/call-arguments.ts";
import type { Site } from "../trace/protocol.ts";
import type { Hint } from "../trace/schema/observations.ts";
import type { Situation } from "./strategy.ts";
import { calleeOf, type FileNode, only } from "./syntax.ts";

type Merged<Union> = (Union extends unknown ? (part: Omit<Union, "kind">) => void : never) extends (
  all: infer All,
) => void
  ? All
  : never;
type Loose = Partial<Merged<Hint>> & { kind: string };

/** The fault as the draft shows it, if it is of one of these kinds. */
export function faultOf({ problem, trace }: Situation, ...kinds: string[]): (Loose & { sites: Site[] }) | undefined {
  const { observation } = problem;
  const current = trace.probed?.observations.find(
    ({ rule, subject }) => rule === observation?.rule && subject === observation.subject,
  );
  if (!current || !kinds.includes(current.hint.kind ?? "")) return undefined;
  return { ...current.hint, sites: current.sites } as Loose & { sites: Site[] };
}

/** An error whose message matches, with real or with made-up batches. Its sites come innermost first. */
export function errorOf(situation: Situation, pattern: RegExp): { message: string; sites: Site[] } | undefined {
  const { failure } = situation.trace;
  const madeUp = faultOf(situation, "failure");
  const error = failure
    ? { message: failure.message, sites: failure.frames.toReversed() }
    : madeUp && { message: situation.problem.observation?.message ?? "", sites: madeUp.sites };
  return error && pattern.test(error.message) ? error : undefined;
}

export async function nodesAt({ draft }: Situation, site: Site | null | undefined, type: string): Promise<FileNode[]> {
  const nodes = site ? await draft.nodesOn(site) : [];
  return nodes.flatMap((node) => (site && node.type === type ? [{ path: site.path, node }] : []));
}

export async function callsAt(situation: Situation, site: Site | null | undefined, name: RegExp): Promise<FileNode[]> {
  return (await nodesAt(situation, site, "call")).filter(({ node }) => name.test(calleeOf(node)));
}

/** The call of a loss on a line: it has the loss's name, or is the one call there with two arguments. */
export async function lossCallAt(situation: Situation, site: Site | undefined): Promise<FileNode | undefined> {
  const calls = (await nodesAt(situation, site, "call")).filter(({ node }) => argumentsOf(node).positional.length > 1);
  const named = calls.filter(({ node }) => /loss|criteri|entropy|mse|bce|nll|kl_div/i.test(calleeOf(node)));
  return only(named) ?? only(calls);
}
