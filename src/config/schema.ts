import * as z from "zod";
import { SEVERITIES } from "../finding/finding.ts";
import { RULES, type RuleName } from "../finding/rules.ts";
import { FEWEST_TOKENS } from "./settings.ts";

const tensor = z.strictObject({
  shape: z.array(z.int().nonnegative()).describe("The size of each axis."),
  dtype: z.string().min(1).optional().describe('Such as "int64". Without it, the tensor holds floats.'),
  high: z.int().positive().optional().describe("An integer tensor holds values from 0 to below this."),
});

const input = z.union([tensor, z.strictObject({ value: z.json().describe("Passed as it is.") })], {
  error: "expected a tensor such as { shape = [2, 3] }, or a plain value such as { value = 1 }",
});

const functionKey = z
  .string()
  .regex(
    /^(?!\/|(.*\/)?\.\.\/).+\.py:[^:/.\s]+$/,
    'expected a function in the repository, such as "checks/harness.py:build"',
  );

const model = z
  .strictObject({
    args: z.record(z.string(), z.json()).optional().describe("Keyword arguments of the class or function."),
    inputs: z.record(z.string(), input).optional().describe("What the model is called with, by parameter name."),
    harness: functionKey.optional().describe('A function, as "path.py:name", that returns the model and a batch.'),
  })
  .refine(
    ({ harness, args, inputs }) => !harness || !(args || inputs),
    "`harness` takes the place of `args` and `inputs`; keep one or the other",
  );

const modelKey = z.string().regex(/^.+\.(py|ipynb):[^:/\s]+$/, 'expected a key such as "models/net.py:Net"');
const globs = z.array(z.string().min(1));

const llm = {
  model: z.string().min(1).optional(),
  url: z
    .url({ protocol: /^https?$/ })
    .optional()
    .describe("The base URL of an OpenAI-compatible server."),
  "key-variable": z.string().min(1).optional().describe("The environment variable that holds the key."),
  review: z.boolean().optional().describe("Have it review each change, which sends it more code."),
  tokens: z.int().min(FEWEST_TOKENS).optional().describe("The most tokens for one check, sent and received."),
  seconds: z.number().positive().max(86_400).optional().describe("The longest wait for an answer."),
};

/** The user's own file, which may name a command. */
export const userSettingsSchema = z.strictObject({
  version: z.literal(1, "expected the number 1, the only version that this release reads").optional(),
  llm: z.strictObject({ ...llm, command: z.string().min(1).optional() }).optional(),
});

/** The one source of validation and of docs/dgr.schema.json. */
export const configurationSchema = z
  .strictObject({
    version: z
      .literal(1, "expected the number 1, the only version that this release reads")
      .optional()
      .describe("The version of this format."),
    include: globs.optional().describe("Check only these files, folders or globs."),
    exclude: globs.optional().describe("Leave out these files, folders or globs."),
    limits: z
      .strictObject({
        seconds: z.number().positive().max(86_400).optional().describe("Time for each model."),
        "memory-mb": z.int().positive().optional().describe("Memory for each model."),
        "hook-seconds": z.number().positive().optional().describe("Time for a whole run of the git hook."),
        "run-seconds": z.number().positive().optional().describe("Time for a whole run by hand or in the Action."),
      })
      .optional(),
    severity: z
      .partialRecord(z.enum(Object.keys(RULES) as RuleName[]), z.enum([...SEVERITIES, "off"]))
      .optional()
      .describe("Another severity for a rule."),
    models: z.record(modelKey, model).optional().describe('How to build and call a model, by "path.py:Name".'),
    llm: z
      .strictObject(llm)
      .refine(({ model, url }) => !model === !url, "`model` and `url` go together")
      .optional()
      .describe("A language model, which is asked when no rule finds a patch. Source code is sent to it."),
  })
  .meta({ title: "dgr-hook configuration" });

/** docs/dgr.schema.json */
export function configurationJsonSchema(): string {
  return `${JSON.stringify(z.toJSONSchema(configurationSchema, { target: "draft-7" }), null, 2)}\n`;
}

export type Configuration = z.infer<typeof configurationSchema>;
