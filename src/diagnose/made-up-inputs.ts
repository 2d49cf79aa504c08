import type { Tree } from "../change/tree.ts";
import type { Comparison } from "../trace/compare.ts";
import type { Trace } from "../trace/protocol.ts";
import type { Case } from "./case.ts";

const OTHER_KINDS_OF_TENSOR = /\bStrided\b|\b[Ss]parse( coordinate| tensor|Tensor)|[Nn]ested ?[Tt]ensor|[Rr]agged/;
const PRECISIONS = ["double", "half", "bfloat16"];

/** Whether the project converts a whole model to a precision that the failure names. */
async function runsInPrecision(tree: Tree, message: string): Promise<boolean> {
  const precision = PRECISIONS.find((name) => message.toLowerCase().includes(name));
  if (!precision) return false;
  const conversion = new RegExp(`(model|net)\\w*(\\(.*\\))?\\.${precision}\\(\\)`, "i");
  const texts = await Promise.all((await tree.mentioning([`.${precision}()`])).map((path) => tree.text(path)));
  return texts.some((text) => conversion.test(text ?? ""));
}

/** A new check of the inputs, or an operation for another kind of tensor, may suit the real ones and not ours. */
export async function refusesOurInputs(
  { change, changes }: Case,
  { head: run }: Comparison,
  { key, failure }: Trace,
  isDeliberate: boolean,
): Promise<boolean> {
  const isMadeUp = run.calls.some((call) => call.key === key && call.inputs && !call.stated);
  if (!isMadeUp || failure?.phase !== "forward") return false;
  const isNewCheck = isDeliberate && failure.frames.slice(-1).some((site) => changes.at(site));
  return isNewCheck || OTHER_KINDS_OF_TENSOR.test(failure.message) || runsInPrecision(change.head, failure.message);
}
