import { resolve } from "node:path";
import { findInterpreter } from "../../src/environment/find-interpreter.ts";
import type { Interpreter } from "../../src/environment/interpreter.ts";
import { packageRoot } from "../../src/support/locations.ts";

/** The interpreter that has the frameworks; `npm test` makes it. */
export const testPython: string = resolve(packageRoot, process.env.DGR_TEST_PYTHON || ".venv/bin/python");

export async function testInterpreter(): Promise<Interpreter> {
  const interpreter = await findInterpreter({ python: testPython });
  if (!interpreter) throw new Error(`no interpreter at ${testPython}`);
  return interpreter;
}
