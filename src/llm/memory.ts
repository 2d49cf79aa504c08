import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import type * as z from "zod";
import type { LlmSetting } from "../config/settings.ts";
import { writeAtomically } from "../support/atomic-write.ts";
import { cacheFolder } from "../support/locations.ts";
import { digestOf } from "../trace/stamps.ts";

const MOST_ENTRIES = 2000;

/** What a model has answered. Only its words are kept: they are run again each time. A failure here costs a request. */
export class Memory {
  private readonly folder = join(cacheFolder(), "answers");
  private readonly model: unknown;

  constructor({ model, baseUrl, command }: LlmSetting) {
    this.model = [model, baseUrl, command];
  }

  recall<T>(question: unknown, form: z.ZodType<T>): T | undefined {
    try {
      return form.parse(JSON.parse(readFileSync(this.fileOf(question), "utf8")));
    } catch {
      return undefined;
    }
  }

  async keep(question: unknown, answer: unknown): Promise<void> {
    try {
      mkdirSync(this.folder, { recursive: true, mode: 0o700 });
      await writeAtomically(new Map([[this.fileOf(question), JSON.stringify(answer)]]));
      this.prune();
    } catch {
      // It is asked again next time.
    }
  }

  private fileOf(question: unknown): string {
    return join(this.folder, digestOf([this.model, question]));
  }

  private prune(): void {
    const files = readdirSync(this.folder).map((name) => join(this.folder, name));
    if (files.length <= MOST_ENTRIES) return;
    const newest = files.map((file) => ({ file, time: statSync(file).mtimeMs })).sort((a, b) => b.time - a.time);
    for (const { file } of newest.slice(MOST_ENTRIES / 2)) rmSync(file, { force: true });
  }
}
