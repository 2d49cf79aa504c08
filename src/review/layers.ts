/** What `dgr-hook trace` shows: the models of one file, layer by layer. */
import type { Change } from "../change/change.ts";
import type { ModelSetting } from "../config/settings.ts";
import { ChangedLines } from "../diagnose/changed-lines.ts";
import { nameOf } from "../diagnose/problem.ts";
import { judge } from "../diagnose/verdicts/judge.ts";
import { lacksFramework } from "../environment/install-advice.ts";
import type { Layer, TracedModel } from "../finding/layers.ts";
import { planFor, type Target } from "../select/plan.ts";
import { UserError } from "../support/errors.ts";
import { buildOf, compare } from "../trace/compare.ts";
import { keyOf } from "../trace/coverage.ts";
import { passed, type Run, type Step, type Trace } from "../trace/protocol.ts";
import { Tracer, type TracerOptions } from "../trace/tracer.ts";
import { resultsOf } from "./models/results.ts";

const MOST_RUNS = 12;

export interface LayersOptions extends TracerOptions {
  models: readonly ModelSetting[];
  packages: ReadonlyMap<string, string>;
  onProgress?: (message: string) => void;
}

/** One row for each call of a framework's layer, however many operations it takes, and one for each other operation. */
function layersOf(steps: readonly Step[]): Layer[] {
  const rows: Layer[] = [];
  let operations = new Set<string>();
  for (const [index, { op, layer = "", leaf, site, built, output, parameters = 0 }] of steps.entries()) {
    const [before, last] = [steps[index - 1], rows.at(-1)];
    const goesOn = leaf && before?.leaf && before.layer === layer && before.site?.line === site?.line;
    if (last && goesOn && !operations.has(op)) {
      if (parameters > last.parameters) last.operation = op;
      Object.assign(last, { shape: output?.shape, dtype: output?.dtype, parameters: last.parameters + parameters });
    } else {
      operations = new Set();
      const name = op === "input" ? layer.replace(/^input\d+$/, "") : layer;
      const places = { defined: leaf ? built : undefined, called: site };
      rows.push({ name, operation: op, shape: output?.shape, dtype: output?.dtype, parameters, ...places });
    }
    operations.add(op);
  }
  return rows;
}

/** A layer that is called again brings no new weights. */
function totalOf(layers: readonly Layer[]): number {
  const key = ({ name, defined, called, operation }: Layer): string =>
    defined ? name : `${name} ${operation} ${called?.line}`;
  const distinct = new Map(layers.filter(({ parameters }) => parameters).map((each) => [key(each), each.parameters]));
  return [...distinct.values()].reduce((sum, count) => sum + count, 0);
}

/** The first call of each model, or else the build that did not get so far. */
function mainTraces({ calls, traces }: Run): Trace[] {
  const mains = traces.filter(({ key }) => calls.some((call) => call.key === key && call.subject === key));
  return mains.length > 0 ? mains : traces.slice(0, 1);
}

/** The ways to run what was asked for, best first. */
function targetsFor(all: readonly Target[], path: string, name: string | undefined): Target[] {
  const own = all.filter((target) => target.path === path);
  const named = own.filter(({ kind }) => kind !== "script" && kind !== "test");
  if (own.length === 0) throw new UserError(`${path} defines no model`);
  if (name === undefined) {
    const rank = ({ kind, needsArguments }: Target): number =>
      kind === "configured" ? 0 : kind === "class" ? 2 : kind === "factory" ? (needsArguments ? 3 : 1) : 1.5;
    return own.toSorted((a, b) => rank(a) - rank(b));
  }
  const wanted = named.find((target) => target.name === name);
  if (wanted)
    return [wanted, ...all.filter((each) => each !== wanted && each.reaches.map(keyOf).includes(keyOf(wanted)))];
  const others = named.slice(0, 20).map((target) => target.name);
  throw new UserError(`${path} has no model named ${name}${others.length > 0 ? `; it has ${others.join(", ")}` : ""}`);
}

/** Without a name, models are run until each class of the file has run, alone or as a part of another. */
export async function traceLayers(
  change: Change,
  { path, name }: { path: string; name?: string },
  options: LayersOptions,
): Promise<TracedModel[]> {
  const plan = await planFor(change, options.models);
  const targets = targetsFor(plan.targets, path, name);
  const { packages } = (targets[0] as Target).framework;
  if (!packages.some((each) => options.packages.has(each))) {
    throw new UserError(lacksFramework(options.interpreter, packages[0]));
  }
  const tracer = new Tracer(change, [(targets[0] as Target).framework], options);
  const found = new Map<string, TracedModel>();
  const settled = new Set<string>();
  try {
    tracer.related = plan.related;
    const facts = { change, changes: await ChangedLines.of(change), tracer };
    let runs = 0;
    for (const target of targets) {
      const classes = name ? [`${path}:${name}`] : target.reaches.filter((each) => each.path === path).map(keyOf);
      const isNews = classes.length > 0 ? classes.some((key) => !settled.has(key)) : found.size === 0;
      if (!isNews || runs++ >= MOST_RUNS) continue;
      options.onProgress?.(`tracing ${target.kind === "script" ? target.path : target.name}`);
      const comparison = await compare(tracer, target, buildOf(target));
      const results = resultsOf([await judge(facts, comparison)], [], [], options.interpreter);
      for (const trace of mainTraces(comparison.head)) {
        const result = results.find((each) => each.name === nameOf(comparison, trace));
        if (!result || (name && result.name !== name)) continue;
        const { failure, source } = trace;
        const layers = layersOf(trace.steps);
        found.set(result.name, {
          ...{ name: result.name, path: result.path, status: result.status, reason: result.reason },
          ...{ inputsFrom: source || undefined, parameters: totalOf(layers), layers },
          failure: failure && { message: `${failure.type}: ${failure.message}`, at: failure.frames.at(-1) },
        });
        const ran = [result, ...(passed(trace) ? comparison.head.classes : target.reaches)];
        if (result.status !== "skipped") for (const model of ran) settled.add(keyOf(model));
      }
    }
  } finally {
    await tracer.close();
  }
  if (found.size === 0)
    throw new UserError(`nothing in ${path} built a model${name ? ` named ${name}` : ""} that could be called`);
  return [...found.values()];
}
