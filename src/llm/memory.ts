import type * as z from "zod";
import type { LlmSetting } from "../config/settings.ts";
import { CacheFiles } from "../support/cache-files.ts";
import { digestOf } from "../trace/stamps.ts";

/** What a model has answered. Only its words are kept: they are run again each time. A failure here costs a request. */
export class Memory {
  private readonly files = new CacheFiles("answers");
  private readonly model: unknown;

  constructor({ model, baseUrl, command }: LlmSetting) {
    this.model = [model, baseUrl, command];
  }

  recall<T>(question: unknown, form: z.ZodType<T>): T | undefined {
    return this.files.read(digestOf([this.model, question]), form);
  }

  keep(question: unknown, answer: unknown): Promise<void> {
    return this.files.write(new Map([[digestOf([this.model, question]), answer]]));
  }
}
