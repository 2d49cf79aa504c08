import type { Interpreter } from "./interpreter.ts";
import { versionNumbers } from "./pins-version.ts";

/**
 * By the name of the distribution. Each end stands for all releases that start with it, and `npm run test:versions`
 * runs on both. Keras and transformers keep their interfaces until the next major release.
 */
export const SUPPORTED = {
  python: { title: "Python", oldest: "3.9", newest: "3.14" },
  torch: { title: "torch", oldest: "2.0", newest: "2.16" },
  jax: { title: "JAX", oldest: "0.4.23", newest: "0.12" },
  keras: { title: "Keras", oldest: "2.12", newest: "3" },
  transformers: { title: "transformers", oldest: "4.30", newest: "5" },
} as const;

export type Versioned = keyof typeof SUPPORTED;

/** Negative before the releases that start with `end`, zero among them, and positive after them. */
export function placeAgainst(version: string, end: string): number {
  const numbers = versionNumbers(version);
  const differences = versionNumbers(end).map((number, index) => (numbers[index] ?? 0) - number);
  return differences.find((difference) => difference !== 0) ?? 0;
}

export function rangeOf(name: Versioned): string {
  const { oldest, newest } = SUPPORTED[name];
  return `${oldest} to ${newest}${newest.includes(".") ? "" : ".x"}`;
}

/** One line that names each of them that is installed in a version outside its range; nothing if none is. */
export function outsideRange(
  { version: python, packages }: Interpreter,
  names = Object.keys(SUPPORTED) as Versioned[],
): string | undefined {
  const outside = names.flatMap((name) => {
    const { title, oldest, newest } = SUPPORTED[name];
    const version = name === "python" ? python : packages.get(name);
    if (!version) return [];
    const side = placeAgainst(version, oldest) < 0 ? "older" : placeAgainst(version, newest) > 0 ? "newer" : undefined;
    return side ? [`${title} ${version} is ${side} than dgr-hook supports (${rangeOf(name)})`] : [];
  });
  return outside.length > 0 ? `${outside.join("; ")}, so checks may be missing or wrong` : undefined;
}
