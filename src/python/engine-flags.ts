import { setFlagsFromString } from "node:v8";

/** Each with its usual value. */
const FLAGS = [
  // Optimising the parser's WebAssembly costs more than it saves, unless megabytes are read.
  ["--no-wasm-dynamic-tiering", "--wasm-dynamic-tiering"],
  ["--no-wasm-tier-up", "--wasm-tier-up"],
  // Syntax trees stay alive, so a small young generation would only copy them again and again.
  ["--semi-space-growth-factor=16", "--semi-space-growth-factor=2"],
  // A review of a few files ends before optimised JavaScript is ready.
  ["--no-opt", "--opt"],
] as const;
const CHARACTERS_WORTH_OPTIMISING = 100_000;

let characters = 0;

/** Sets V8 up for reading a few Python files. */
export function tuneEngine(): void {
  for (const [flag] of FLAGS) setFlagsFromString(flag);
  // The launcher saves bytecode on exit, and V8 takes that back only under the flags that it was saved with.
  process.prependOnceListener("exit", () => {
    for (const [, usual] of FLAGS) setFlagsFromString(usual);
  });
}

/** Turns the optimiser back on once the run proves long. */
export function countParsed({ length }: string): void {
  const wasShort = characters < CHARACTERS_WORTH_OPTIMISING;
  characters += length;
  if (wasShort && characters >= CHARACTERS_WORTH_OPTIMISING) setFlagsFromString("--opt");
}
