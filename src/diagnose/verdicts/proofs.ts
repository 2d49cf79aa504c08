/** Whether a failure is the code's own, or may come from something that we chose. */
import { calledName, receiverOf } from "../../python/call-arguments.ts";
import { lastName } from "../../python/names.ts";
import { parsePlain } from "../../python/plain-tree.ts";
import { suggests } from "../../python/vocabulary.ts";
import { passed, type Trace, traceOf } from "../../trace/protocol.ts";
import { factIn } from "../../trace/schema/facts.ts";
import { ancestry, dependsOn, isFlattened, type Mismatch, type Size, sidesOf } from "../sizes.ts";
import { outputsText } from "../traces.ts";
import type { Seen } from "./seen.ts";

const CONVERSIONS: Record<string, string> = { float64: "double", float16: "half", bfloat16: "bfloat16" };

/** A class, or a factory that refuses its defaults, may never be built from those alone. */
export function isStated({ head, comparison: { target }, isRefusal, mismatch }: Seen): boolean {
  return head.stated && target.kind !== "class" && !(isRefusal && !mismatch && target.kind === "factory");
}

/** A model that computed a size from its own `img_size`, and does not take an image of that size. */
function refusesOwnImageSize({ inputs }: Trace, mismatch: Mismatch): boolean {
  const [, , height, width, ...more] = inputs[0]?.shape ?? [];
  const [fixed, ...others] = sidesOf(mismatch).filter((size) => !dependsOn(size, "input"));
  const history = fixed && others.length === 0 ? ancestry(fixed) : [];
  const isOwnSide = ({ isImageSide, value, origin }: Size["scope"][number]): boolean =>
    !!isImageSide && value === height && !!origin && history.includes(origin);
  const isOurs = sidesOf(mismatch).some((size) => dependsOn(size, "guess", "unknown"));
  const isImage = inputs.length === 1 && height === width && more.length === 0;
  return mismatch.relation === "equal" && isImage && !isOurs && history.some(({ scope }) => scope.some(isOwnSide));
}

/** Whether no input and no other choice of ours could have made the model work. */
export function isProven({ head, mismatch, comparison }: Seen): boolean {
  if (factIn(head.failure, "undefined-name")) return true;
  // The sizes of a block, a layer or a configuration file that we chose look like the project's own.
  const restsOnOurParts = Object.values(comparison.head.build.args ?? {}).some(
    (recipe) => recipe.guessed && ("file" in recipe || "items" in recipe || ("symbol" in recipe && !recipe.shallow)),
  );
  if (!mismatch || mismatch.relation === "bounds" || restsOnOurParts) return false;
  const { expected, actual } = mismatch;
  if (sidesOf(mismatch).some((size) => dependsOn(size, "input", "unknown"))) {
    const isMisplaced =
      factIn(head.failure, "lacks-transpose") && !isFlattened(actual) && !dependsOn(expected, "input");
    return !!isMisplaced || refusesOwnImageSize(head, mismatch);
  }
  const [left = "", right = ""] = sidesOf(mismatch).map((size) =>
    [...new Set(ancestry(size).flatMap(({ kind, label }) => (kind === "guess" ? [label] : [])))].sort().join(),
  );
  return mismatch.relation === "equal" ? left === right : left + right === "";
}

/** A script's own failure counts where it is in a tensor operation, or follows from an output that changed. */
export function blamesCaller({ head: { failure, stated }, base, comparison, statement }: Seen): boolean {
  if (!passed(base)) return !base && stated && !!failure?.step && !!failure.mismatch;
  const outputsChanged = comparison.head.traces.some((now) => {
    const old = now.subject && traceOf(comparison.base, now.key);
    return old && outputsText(old) !== outputsText(now);
  });
  const readsShape = statement?.find("identifier").some((name) => /shape|size|^len$|dim/.test(lastName(name)));
  if (failure?.type === "AssertionError") return outputsChanged && !!readsShape;
  return !!failure?.step || outputsChanged || !!factIn(failure, "undefined-name");
}

export function refusesDeclaredImages({ head: { inputs }, base, call, mismatch }: Seen): boolean {
  const isOurs =
    !mismatch || !dependsOn(mismatch.actual, "input") || sidesOf(mismatch).some((size) => dependsOn(size, "guess"));
  return (
    !base && !!call?.declared?.length && !call.varied && !isOurs && inputs.length === 1 && inputs[0]?.shape.length === 4
  );
}

/** Whether the project converts a whole model to a precision that the failure names. */
async function runsInPrecision({ change: { head: tree }, head }: Seen): Promise<boolean> {
  const methods = factIn(head.failure, "dtype")?.named.flatMap((name) => CONVERSIONS[name] ?? []) ?? [];
  for (const path of methods.length > 0 ? await tree.mentioning(methods.map((name) => `.${name}(`)) : []) {
    const calls = (await parsePlain(path, (await tree.text(path)) ?? ""))?.find("call") ?? [];
    const owners = calls.filter((call) => methods.includes(calledName(call))).map(receiverOf);
    if (owners.some((owner) => suggests(calledName(owner) || lastName(owner), "model"))) return true;
  }
  return false;
}

/** Whether our input is dense where a sparse one is wanted, or in another precision than the project's. */
export async function isOfAnotherKind(seen: Seen): Promise<boolean> {
  return !!factIn(seen.head.failure, "other-layout") || runsInPrecision(seen);
}
