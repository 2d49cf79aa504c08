/** The runner's replies, checked on arrival since the project's code shares its process. See its protocol.py. */
import * as z from "zod";
import { prose, shape, site } from "./schema/basics.ts";
import { fact } from "./schema/facts.ts";
import { probed } from "./schema/observations.ts";

export const PROTOCOL_VERSION = 2;

const span = site.extend({ column: z.int(), endLine: z.int(), endColumn: z.int() });
const symbol = z.object({ path: z.string(), name: z.string() });
const tensor = z.object({ shape, dtype: z.string(), device: z.string() });
/** Recipes for arguments. Only the runner needs to understand all of one. */
const recipes = z.record(z.string(), z.looseObject({ shape: shape.optional(), guessed: z.boolean().optional() }));

const build = z.looseObject({
  framework: z.string(),
  path: z.string(),
  name: z.string().optional(),
  args: recipes.optional(),
  test: z.string().optional(),
  options: z.record(z.string(), z.unknown()).optional(),
  overrides: z.record(z.string(), z.unknown()).optional(),
  decisive: z.boolean().optional(),
  fullBatches: z.boolean().optional(),
  stated: z.boolean().optional(),
});

/** How a call differs from its model's main one. */
const variation = z.enum(["eval-mode", "one-sample", "optional-input"]);

const call = z.looseObject({
  key: z.string(),
  subject: z.string().optional(),
  inputs: recipes.optional(),
  training: z.boolean().optional(),
  source: prose.optional(),
  stated: z.boolean().optional(),
  varied: z.boolean().optional(),
  variation: variation.optional(),
  /** The side of its images is one that the repository mentions. */
  isSizeHinted: z.boolean().optional(),
  /** Sizes of the inputs that the project declares for its data. */
  declared: z
    .array(z.looseObject({ ...site.shape, value: z.number(), axes: z.array(z.tuple([z.string(), z.int()])) }))
    .optional(),
});

const step = z.object({
  op: z.string(),
  layer: z.string().optional(),
  leaf: z.boolean().optional(),
  site: site.optional(),
  built: site.optional(),
  inputs: z.array(shape).default([]),
  output: tensor.optional(),
  parameters: z.number().optional(),
});

const origin = z.object({
  kind: z.string(),
  value: z.number(),
  parents: z.array(z.int()),
  label: z.string().optional(),
  site: site.optional(),
  span: span.optional(),
  scope: z
    .array(
      z.object({
        text: z.string(),
        value: z.number(),
        origin: z.int().optional(),
        /** Its name is like `img_size` or `config.input_res`. */
        isImageSide: z.boolean().optional(),
      }),
    )
    .default([]),
});

const failure = z.object({
  phase: z.enum(["load", "build", "forward", "backward", "caller"]),
  type: z.string(),
  message: prose,
  /** Equal for two errors that differ only in their numbers. */
  signature: z.int(),
  facts: z.array(fact),
  frames: z.array(site),
  step: step.optional(),
  mismatch: z
    .object({ expected: z.int(), actual: z.int(), relation: z.enum(["equal", "divides", "bounds"]) })
    .optional(),
});

const skip = z.object({
  /** The last two are no fault of the model's. */
  kind: z.enum(["no-model", "not-called", "lacking", "stopped", "busy", "our-fault"]),
  reason: prose,
});

const trace = z.object({
  key: z.string(),
  /** The key of its model's main call. The construction has none. */
  subject: z.string().optional(),
  variation: variation.optional(),
  /** The name of the model's class, which may be the framework's own. */
  className: z.string().optional(),
  model: symbol.optional(),
  stated: z.boolean().default(false),
  source: prose.optional(),
  inputs: z.array(tensor).default([]),
  outputs: z.array(tensor).default([]),
  digest: z.array(z.number()).default([]),
  steps: z.array(step).default([]),
  failure: failure.optional(),
  skipped: skip.optional(),
  origins: z.array(origin).default([]),
  outputAxes: z.array(z.array(z.int())).default([]),
  probed: probed.optional(),
});

const run = z.object({
  build,
  calls: z.array(call).default([]),
  traces: z.array(trace).min(1),
  classes: z.array(symbol).default([]),
  reached: z.array(site).default([]),
  unreached: z.array(site).default([]),
  variants: z.array(build).default([]),
  shrunkBatches: z.boolean().default(false),
  device: z.string().default("cpu"),
});

const reply = z.object({
  version: z.literal(PROTOCOL_VERSION),
  id: z.int(),
  /** No answer yet: the job starts or stops waiting for a library's import. */
  importing: z.boolean().optional(),
  run: run.optional(),
  /** It read nothing but its snapshot and the installed packages. */
  selfContained: z.boolean().optional(),
  /** The job hung, crashed or passed a limit. */
  stopped: prose.optional(),
  /** The machine cannot run the job now, which says nothing about the model. */
  busy: prose.optional(),
  /** The user asked for what the machine does not have. */
  refused: prose.optional(),
  /** The runner's own fault, as a traceback. */
  fault: prose.optional(),
});

export type { Site } from "./schema/basics.ts";
export type Skip = z.infer<typeof skip>;
export type Span = z.infer<typeof span>;
export type TensorInfo = z.infer<typeof tensor>;
export type Build = z.infer<typeof build>;
export type Call = z.infer<typeof call>;
export type Step = z.infer<typeof step>;
export type OriginRecord = z.infer<typeof origin>;
export type Failure = z.infer<typeof failure>;
export type Trace = z.infer<typeof trace>;
export type Run = z.infer<typeof run>;
export type Reply = z.infer<typeof reply>;

export const BUILD_KEY = "build";

/** Whether a call is the one that a model gets for its bare `squeeze()`. */
export const isOneSample = ({ variation }: Call | Trace): boolean => variation === "one-sample";

/** Never throws. A reply that makes no sense becomes a fault of the job that it names, if it names one. */
export function parseReply(line: string): Reply | undefined {
  let data: unknown;
  try {
    data = JSON.parse(line);
  } catch {
    return undefined;
  }
  const parsed = reply.safeParse(data);
  if (parsed.success) return parsed.data;
  const id = z.object({ id: z.int() }).safeParse(data).data?.id;
  const [issue] = parsed.error.issues;
  const fault = `a malformed reply (${issue?.path.join(".")}: ${issue?.message})`;
  return id === undefined ? undefined : { version: PROTOCOL_VERSION, id, fault };
}

export function skippedRun(of: Build, skipped: Skip): Run {
  return run.parse({ build: of, traces: [{ key: BUILD_KEY, skipped }] });
}

/** Whether we made up any of its arguments. */
export function isGuessed(of: Build): boolean {
  return JSON.stringify(of.args ?? {}).includes('"guessed":true');
}

/** Whether the value of a script's option is a configuration file, and so a model that the project states. */
export function namesConfigFile(value: unknown): boolean {
  return /\.(ya?ml|json|toml)$/.test(String(value));
}

export function traceOf(of: Run | undefined, key: string): Trace | undefined {
  return of?.traces.find((each) => each.key === key);
}

export function inEvalMode(of: Run | undefined, { key }: Trace): Trace | undefined {
  return of?.traces.find(({ subject, variation }) => subject === key && variation === "eval-mode");
}

export function passed(of: Trace | undefined): boolean {
  return of !== undefined && !of.failure && of.skipped === undefined;
}
