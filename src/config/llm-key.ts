import type { LlmWishes } from "./settings.ts";

const taken = new Map<string, string>();

/** Moves the language model's key out of the environment, so that no process started later inherits it. */
export function takeKey(setting: LlmWishes | undefined): string | undefined {
  const name = setting?.keyVariable;
  if (!name) return undefined;
  const value = process.env[name]?.trim();
  if (value) taken.set(name, value);
  delete process.env[name];
  return taken.get(name);
}
