import { net } from "../daemon/residents.ts";
import type { Files } from "../support/repository.ts";

const repeated = (count: number, text: (index: number) => string): string =>
  Array.from({ length: count }, (_, index) => text(index)).join("");

/** Breaks `Net` on line 8, and changes what follows it in its file. */
const beside = (old: string, now: string): [Files, Files] => [{ "net.py": net() + old }, { "net.py": net("32") + now }];
const list = (count: number, step: number): string => `TABLE = [\n${repeated(count, (at) => `    ${at * step},\n`)}]\n`;
const line = (count: number, step: number): string => `TABLE = [${repeated(count, (at) => `${at * step}, `)}]\n`;
const functions = (count: number, name: string, operator: string): string =>
  repeated(count / 2, (at) => `def ${name}${at}(x):\n    return x ${operator} ${at}\n`);

function files(count: number, name: string, text: (at: number, value: number) => string): [Files, Files] {
  const side = (value: number): Files =>
    Object.fromEntries(Array.from({ length: count }, (_, at) => [`lib/${at % 50}/m${at}${name}`, text(at, value)]));
  return [
    { "net.py": net(), ...side(0) },
    { "net.py": net("32"), ...side(1) },
  ];
}

/** Base and the changed files, for a number of lines or files. */
export const LARGE_CHANGES = {
  "a new list": (count) => beside("", list(count, 7)),
  "a list with every item replaced": (count) => beside(list(count, 2), list(count, -3)),
  "a list of calls": (count) => beside("", `TABLE = [\n${repeated(count, (at) => `    dict(a=${at}),\n`)}]\n`),
  "one long line": (count) => beside(line(count, 2), line(count, -3)),
  "one long function": (count) =>
    beside("", `def f(x):\n${repeated(count, (at) => `    x = x + ${at}\n`)}    return x\n`),
  "a file written anew": (count) => beside(functions(count, "f", "+"), functions(count, "g", "*")),
  "an edit on every other line": (count) =>
    beside(
      repeated(count, (at) => `v${at} = ${at}\n`),
      repeated(count, (at) => `v${at} = ${at + (at % 2)}\n`),
    ),
  "many files": (count) => files(count, ".py", (at, value) => `def f${at}(x):\n    return x + ${value}\n`),
  "many configuration files": (count) => files(count, ".json", (_, value) => `{"size": ${value}}\n`),
} satisfies Record<string, (count: number) => [Files, Files]>;
