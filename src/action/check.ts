import { commitTree } from "../change/git-trees.ts";
import { readChange } from "../change/read-change.ts";
import { loadSettings } from "../config/load-settings.ts";
import type { LlmSetting } from "../config/settings.ts";
import type { Report } from "../finding/report.ts";
import { tracingSkipped, withoutTracingSkip } from "../github/runs/skips.ts";
import { review } from "../review/review.ts";
import { Deadline } from "../support/deadline.ts";
import { UserError } from "../support/errors.ts";
import { openCheckout } from "./checkout.ts";
import { findCommits } from "./commits.ts";
import { type Context, expectsSame, type Inputs, variableOf } from "./inputs.ts";
import { log } from "./log.ts";
import { clearanceFor, refuseIfPrivileged } from "./trust.ts";

const RUN_SECONDS = 20 * 60;

export interface Checked {
  report: Report;
  head: string;
  /** Why nothing was traced, where the workflow must be mended. */
  refusal?: string;
}

function llmOf(inputs: Inputs, configured: LlmSetting | undefined): LlmSetting | undefined {
  const model = inputs["llm-model"] ?? configured?.model;
  const baseUrl = inputs["llm-url"] ?? configured?.baseUrl;
  if (!model && !baseUrl) return undefined;
  if (!model || !baseUrl) throw new UserError("a language model needs both inputs, `llm-model` and `llm-url`");
  // A configured key belongs to the configured server.
  const configuredKey = baseUrl === configured?.baseUrl ? configured.keyVariable : undefined;
  return { model, baseUrl, keyVariable: inputs["llm-key"] ? variableOf("llm-key") : configuredKey };
}

/** Reviews the event's commits in the job's checkout. */
export async function checkCommits(inputs: Inputs, context: Context, signal: AbortSignal): Promise<Checked> {
  refuseIfPrivileged(context);
  const repository = await openCheckout(context, inputs.token);
  const { base, head } = await findCommits(repository, context);
  const change = await readChange(repository, { base, head, all: !base, paths: inputs.paths });

  // Policy comes from the tip of base, where the author cannot edit it. How to build a model is code, like the model.
  const policy = await loadSettings(base ? await commitTree(repository, base) : change.head);
  const { models } = await loadSettings(change.head);
  const settings = { ...policy, models, llm: llmOf(inputs, policy.llm) };

  const { interpreter, confine, refusal, caution } = await clearanceFor(repository, inputs, change);
  if (caution) log("warning", caution);
  const { device, shard } = inputs;
  const workTree = repository.root;
  const report = await review(change, {
    settings,
    interpreter,
    trace: !refusal,
    ignoresFromBase: (context.event.pull_request ?? context.event.merge_group) !== undefined,
    expectSame: expectsSame(inputs, context),
    device,
    workTree,
    confine,
    shard,
    deadline: Deadline.forCommand(inputs["time-budget"] ?? policy.limits.runSeconds ?? RUN_SECONDS),
    signal,
  });
  if (!refusal) return { report, head };
  const { skipped } = withoutTracingSkip(report);
  return { report: { ...report, skipped: [...skipped, tracingSkipped(refusal)] }, head, refusal };
}
