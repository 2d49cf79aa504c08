/** Convolutions, pools and upsampling layers as they are written in Keras and Flax. */
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { Step } from "../../../trace/protocol.ts";
import { constructionOf } from "../../calls.ts";
import type { FileSplice, Situation } from "../../strategy.ts";
import { argumentOf, calleeOf, keywordOf, withArgument } from "../../syntax.ts";

const SLIDES = /^(\w*Conv(\dD)?(Transpose)?|(Max|Average|Avg)Pool(ing)?\dD|UpSampling\dD|(max|avg|min)_pool)$/;
export const ENLARGES = /Transpose$|^UpSampling/;

export class Sliding {
  readonly kind: string;
  /** The names of the leading arguments. */
  private readonly order: string[];

  private constructor(
    readonly path: string,
    readonly call: PlainNode,
    readonly step: Step,
  ) {
    this.kind = calleeOf(call);
    this.order = orderOf(call);
  }

  static async of(situation: Situation, step: Step): Promise<Sliding | undefined> {
    const built = step.leaf ? step.built : step.site;
    const call = SLIDES.test(step.op) ? await constructionOf(situation, { ...step, built }, SLIDES) : undefined;
    return call && built && new Sliding(built.path, call, step);
  }

  /** The length of its first axis after the batch, before and after. */
  get sides(): [number, number] {
    return [this.step.inputs[0]?.[1] ?? 0, this.step.output?.shape[1] ?? 0];
  }

  get(name: string): PlainNode | undefined {
    return argumentOf(this.call, [name], this.order.indexOf(name));
  }

  set(name: string, text: string): FileSplice {
    return withArgument(this.path, this.call, name, this.order.indexOf(name), text);
  }

  /** The argument that says by how much it scales its input. */
  get scaleName(): string {
    if (this.kind.startsWith("UpSampling")) return "size";
    return this.kind.includes("Pool") && !this.get("strides") ? "pool_size" : "strides";
  }

  /** Not a number where the code computes it. */
  get scale(): number {
    const given = this.get(this.scaleName);
    return given ? Number(/^[([]?(\d+)/.exec(given.text)?.[1]) : this.scaleName === "strides" ? 1 : 2;
  }

  /** Flax's transposed convolutions and pools take a number for each axis. */
  spelled(scale: number): string {
    const axes = (this.step.inputs[0]?.length ?? 3) - 2;
    return /\dD/.test(this.kind) ? String(scale) : `(${Array(axes).fill(scale).join(", ")}${axes === 1 ? "," : ""})`;
  }
}

function orderOf(call: PlainNode): string[] {
  const kind = calleeOf(call);
  if (kind.startsWith("UpSampling")) return ["size"];
  if (kind.endsWith("_pool")) return ["inputs", "window_shape", "strides", "padding"];
  if (kind.includes("Pool")) return ["pool_size", "strides", "padding"];
  const widths = keywordOf(call, "rngs")
    ? ["in_features", "out_features"]
    : kind.startsWith("Depth")
      ? []
      : ["filters"];
  return [...widths, "kernel_size", "strides", "padding"];
}
