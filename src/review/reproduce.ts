/** Finds a standalone script that fails as a traced model did. Like a patch, it is offered only after it was run. */
import { basename } from "node:path";
import type { Change } from "../change/change.ts";
import type { ModelSetting } from "../config/settings.ts";
import type { Problem } from "../diagnose/problem.ts";
import type { Finding } from "../finding/finding.ts";
import { planFor } from "../select/plan.ts";
import { buildOf, compare } from "../trace/compare.ts";
import type { Build, Trace } from "../trace/protocol.ts";
import type { Recipe } from "../trace/reproduction/expressions.ts";
import { entryScript, harnessScript, type ModelCall, modelScript } from "../trace/reproduction/script.ts";
import { type Raised, tryScript } from "../trace/reproduction/trial.ts";
import { Tracer, type TracerOptions } from "../trace/tracer.ts";

const MOST_REAL_WEIGHTS = 200_000_000;

export interface ReproduceOptions extends TracerOptions {
  models: readonly ModelSetting[];
  /** Where the script will be saved: at the top of the work tree. */
  file: string;
}

/** The call's recipes where it has them, at the sizes that the trace saw; else tensors like those that it was given. */
function inputsOf({ comparison, head }: Problem): Record<string, Recipe> {
  const recipes = comparison.head.calls.find(({ key }) => key === head.key)?.inputs;
  const given = head.steps.filter(({ op }) => op === "input");
  const [first] = Object.values(recipes ?? {});
  const [asked, seen] = [first?.shape?.[0], given[0]?.output?.shape[0]];
  const resized = ({ shape, ...rest }: Recipe): Recipe =>
    shape ? { ...rest, shape: seen && shape[0] === asked ? shape.with(0, seen) : shape } : rest;
  return Object.fromEntries(
    recipes
      ? Object.entries(recipes).map(([name, recipe]) => [name, resized(recipe)])
      : given.map(({ layer, output }, index) => [layer ?? `input${index}`, { ...output }]),
  );
}

/** Whether to try without memory. A configuration that may have been shrunk for tracing could be of any size. */
function abstractions(build: Build, traces: readonly (Trace | undefined)[]): boolean[] {
  const weights = traces.map((trace) => trace?.steps.reduce((sum, { parameters = 0 }) => sum + parameters, 0) ?? 0);
  if (Math.max(...weights) > MOST_REAL_WEIGHTS) return [true];
  return JSON.stringify(build).includes('"shallow":true') ? [false, true] : [false];
}

/** A script keeps the arguments of its model to itself, so they are looked for as for a model that has no script. */
async function directBuild(change: Change, { comparison, head }: Problem, options: ReproduceOptions) {
  if (comparison.head.build.name) return comparison.head.build;
  const plan = await planFor(change, options.models);
  const target = plan.targets.find(({ path, name }) => path === head.model?.path && name === head.model.name);
  if (!target) return undefined;
  const tracer = new Tracer(change, [target.framework], options);
  try {
    tracer.related = plan.related;
    return (await compare(tracer, target, buildOf(target))).head.build;
  } finally {
    await tracer.close();
  }
}

/** The smallest first, and each made only when the one before did not fail in the same way. */
async function* candidates(change: Change, about: string, problem: Problem, options: ReproduceOptions) {
  const { comparison, head, base } = problem;
  const { kind, path } = comparison.target;
  const entry = (): string => entryScript(about, change.head, comparison.head.build);
  const { law, varied } = problem.observation ?? {};
  if (comparison.build.harness && !varied) yield harnessScript(about, change.head, comparison.build.harness);
  if (kind === "test" && head.key === "build") yield entry();
  const build = head.failure?.phase === "caller" ? undefined : await directBuild(change, problem, options);
  if (build?.name) {
    const overrides = Object.entries(comparison.build.overrides ?? {}).map(([name, value]) => [name, { value }]);
    const call: Omit<ModelCall, "definitionsOnly" | "abstract"> = {
      ...{ framework: build.framework, path: build.path, name: build.name, inputs: inputsOf(problem) },
      args: { ...build.args, ...Object.fromEntries(overrides) },
      training: comparison.head.calls.find(({ key }) => key === head.key)?.training ?? true,
      backward: head.failure?.phase === "backward",
      checksBatch: !head.failure,
      ...(varied && { law: { name: law ?? problem.rule, varied } }),
    };
    const isScript = kind === "script" && path === build.path;
    for (const definitionsOnly of [isScript, !isScript]) {
      for (const abstract of abstractions(build, [head, base]))
        yield modelScript(about, change.head, { ...call, definitionsOnly, abstract });
    }
  }
  if (kind === "script" && head.failure) yield entry();
}

function isTheSame({ head: { failure } }: Problem, { type, frames }: Raised, file: string): boolean {
  if (!failure) return type === "AssertionError" && frames.at(-1)?.path === basename(file);
  const place = failure.frames.at(-1);
  return (
    type === failure.type && (!place || frames.some(({ path, line }) => path === place.path && line === place.line))
  );
}

export function canBeReproduced({ head, rule, observation }: Problem): boolean {
  return observation ? !!observation.varied : !!head.failure || rule === "batch-axis-lost";
}

export async function reproduce(
  change: Change,
  { rule, message, cause }: Finding,
  problem: Problem,
  options: ReproduceOptions,
): Promise<string | undefined> {
  const about = `${rule}, caused at ${cause.path}:${cause.line}: ${message}`;
  for await (const script of candidates(change, about, problem, options)) {
    const raised = await tryScript(script, options.file, options);
    if (raised && isTheSame(problem, raised, options.file)) return script;
  }
  return undefined;
}
