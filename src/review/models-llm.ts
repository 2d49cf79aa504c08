import type { Case, Problem } from "../diagnose/problem.ts";
import type { Finding } from "../finding/finding.ts";
import type { LlmSearch } from "../repair/llm/search.ts";
import type { Verifier } from "../repair/verify.ts";
import type { ReviewOptions } from "./options.ts";

const LLM_SECONDS = 180;
const searches = new WeakMap<Case, LlmSearch>();

/** The finding with a patch from the configured language model, or with why that gave none. */
export async function withLlmPatch(
  finding: Finding,
  { facts, problem, verifier }: { facts: Case; problem: Problem; verifier: Verifier },
  { settings: { llm: setting }, deadline, interpreter, signal, onProgress }: ReviewOptions,
): Promise<Finding> {
  if (!setting) return finding;
  onProgress?.(`asking ${setting.model} for a patch`);
  const { LlmSearch } = await import("../repair/llm/search.ts");
  const options = { setting, seconds: LLM_SECONDS, installed: interpreter?.packages, signal, deadline };
  const search = searches.get(facts) ?? new LlmSearch(facts, options);
  searches.set(facts, search);
  const outcome = await search.repair(finding, problem, verifier);
  if ("fix" in outcome) return { ...finding, fix: outcome.fix };
  return { ...finding, details: [...(finding.details ?? []), `no patch from ${setting.model}: ${outcome.reason}`] };
}
