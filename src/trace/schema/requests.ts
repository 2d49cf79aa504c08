/** What the runner is asked. Builds and calls come back in its replies, with what it worked out filled in. */
import * as z from "zod";
import { prose, shape, site, whole } from "./basics.ts";

export const fill = z.enum(["padded", "padding", "lengths", "causal", "boxes", "grid"]);

/** A recipe for an argument. Exactly one of `shape`, `value`, `items`, `fields`, `symbol` and `file` leads. */
export const value = z.looseObject({
  shape: shape.optional(),
  dtype: z.string().optional(),
  high: whole.optional(),
  fill: fill.optional(),
  value: z.unknown().optional(),
  get items() {
    return z.array(value).optional();
  },
  get fields() {
    return z.record(z.string(), value).optional();
  },
  /** `module:name`, called with `args` if there are any; `fields` then fill what that left unset. */
  symbol: z.string().optional(),
  get args() {
    return z.record(z.string(), value).optional();
  },
  /** A configuration file, or its `section`. */
  file: z.string().optional(),
  section: z.array(z.string()).optional(),
  guessed: z.boolean().optional(),
  /** Of `items`, or of a `value` that is a list. */
  tuple: z.boolean().optional(),
  /** Of a configuration made by `symbol`: keep only its first layers. */
  shallow: z.boolean().optional(),
});
const recipes = z.record(z.string(), value);

/** How models come to exist: by calling `name` in `path`, by running the test `test`, or else by running `path`. */
export const build = z.looseObject({
  framework: z.string(),
  path: z.string(),
  name: z.string().optional(),
  args: recipes.optional(),
  test: z.string().optional(),
  /** The user's function that returns the model `name` and a batch. */
  harness: z.object({ path: z.string(), name: z.string() }).optional(),
  /** Overrides for a script that uses Hydra, such as `experiment=wide`. */
  hydra: z.array(z.string()).optional(),
  /** The script's command-line options. */
  options: z.record(z.string(), z.unknown()).optional(),
  /** Constructor arguments or configuration fields, set against the project's choice. */
  overrides: z.record(z.string(), z.unknown()).optional(),
  /** A variant worth running even when every changed line has run. */
  decisive: z.boolean().optional(),
  fullBatches: z.boolean().optional(),
  /** Solve the inputs without the sizes that the script declares. */
  undeclared: z.boolean().optional(),
  stated: z.boolean().optional(),
});

/** How a call differs from its model's main one. */
export const variation = z.enum(["eval-mode", "one-sample", "optional-input"]);

/** A size that the project sets for its data, and the axes of inputs that follow it. */
export const declaredSize = z.looseObject({
  ...site.shape,
  kind: z.string(),
  name: z.string(),
  value: whole,
  axes: z.array(z.tuple([z.string(), z.int()])),
});

/** One call of a built model. Without `inputs`, it gets what the script gave it, resized to `batch`. */
export const call = z.looseObject({
  key: z.string(),
  subject: z.string().optional(),
  inputs: recipes.optional(),
  training: z.boolean().optional(),
  batch: whole.optional(),
  source: prose.optional(),
  stated: z.boolean().optional(),
  /** We chose the mode, the batch size or an optional input; the project may never do this. */
  varied: z.boolean().optional(),
  variation: variation.optional(),
  /** The side of its images is one that the repository mentions. */
  isSizeHinted: z.boolean().optional(),
  declared: z.array(declaredSize).optional(),
});

export const limits = z.object({
  seconds: z.number(),
  memoryMb: z.int(),
  /** Of the usual time for finding arguments and inputs. */
  searchShare: z.number().optional(),
  /** Of the usual budgets for real weights and arithmetic, past which a model goes to `meta`. */
  realShare: z.number().optional(),
});

export const job = z.object({
  root: z.string(),
  workTree: z.string().nullable(),
  scratch: z.string(),
  cache: z.string().nullable(),
  device: z.string(),
  limits,
  build,
  calls: z.array(call).readonly(),
  /** Look for arguments and inputs that `build` and `calls` leave open. */
  search: z.boolean(),
  /** Look for faults that raise nothing. */
  probe: z.boolean(),
  /** Follow sizes back to the source text. */
  explain: z.boolean(),
  /** Tell whether anything outside the snapshot and the installed packages was read. */
  cacheable: z.boolean().optional(),
  /** The lines to get to. */
  watch: z.record(z.string(), z.array(z.int())),
  /** Files that may tell how the model is used, the most relevant first. */
  related: z.array(z.string()).readonly(),
});

/** One line to the runner. It has a `job`, or one of `preload`, `cancel`, `environment` and `stop`. */
export const request = z
  .object({
    version: z.int(),
    id: z.int(),
    job,
    announceImports: z.boolean(),
    preload: z.string(),
    /** The `id` of a job. */
    cancel: z.int(),
    environment: z.record(z.string(), z.string()),
    stop: z.boolean(),
  })
  .partial();
