import type { Case, Problem } from "../../diagnose/problem.ts";
import type { Finding } from "../../finding/finding.ts";
import type { Bystanders } from "../../repair/bystanders.ts";
import type { LlmSearch } from "../../repair/llm/search.ts";
import { Verifier } from "../../repair/verify.ts";
import { Deadline } from "../../support/deadline.ts";
import { Tracer } from "../../trace/tracer.ts";
import type { ReviewOptions } from "../options.ts";

const LLM_SECONDS = 180;
const searches = new WeakMap<Case, LlmSearch>();

/** The finding with a patch from the language model, or with why that gave none. */
export async function withLlmPatch(
  finding: Finding,
  { facts, problems, bystanders }: { facts: Case; problems: [Problem, ...Problem[]]; bystanders: Bystanders },
  options: ReviewOptions,
): Promise<Finding> {
  const { client, interpreter, settings, deadline = new Deadline(), onProgress } = options;
  // A review asks for this patch along with its suspicions.
  if (!client || client.setting.review || !interpreter) return finding;
  onProgress?.(`asking ${client.name} for a patch`);
  const { LlmSearch } = await import("../../repair/llm/search.ts");
  const search =
    searches.get(facts) ?? new LlmSearch(facts, { client, seconds: LLM_SECONDS, installed: interpreter.packages });
  searches.set(facts, search);
  const [problem] = problems;
  const settled = { ...options, interpreter, limits: settings.limits, isUntrusted: true };
  const tracer = new Tracer(facts.change, [problem.comparison.target.framework], settled);
  try {
    const verifier = new Verifier({ ...facts, tracer: tracer.until(deadline) }, problems, bystanders);
    const outcome = await search.repair(finding, problem, verifier);
    if ("fix" in outcome) return { ...finding, fix: outcome.fix };
    return { ...finding, details: [...(finding.details ?? []), `no patch from ${client.name}: ${outcome.reason}`] };
  } finally {
    await tracer.close();
  }
}
