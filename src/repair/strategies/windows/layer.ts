/** A layer with weights or a window, as it is written in any of the frameworks. */
import { argumentOf, calledName } from "../../../python/call-arguments.ts";
import { type FileSplice, withArgument } from "../../../python/edits.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import type { Step } from "../../../trace/protocol.ts";
import type { Situation } from "../../situation.ts";

const MOST_LAYERS = 12;
const KINDS = /^(\w*Conv\w*|(Max|Average|Avg)Pool\w+|UpSampling\dD|(max|avg|min)_pool|Dense|Linear)$/;

/** The leading parameters of each kind. PyTorch writes `2d`, and Keras `2D`. */
const PARAMETERS: [RegExp, string][] = [
  [/^ConvTranspose\dd$/, "in_channels out_channels kernel_size stride padding output_padding"],
  [/^Conv\dd$/, "in_channels out_channels kernel_size stride padding dilation"],
  [/Pool\dd$/, "kernel_size stride padding"],
  [/^Linear$/, "in_features out_features"],
  [/^Dense$/, "units|features"],
  [/^UpSampling/, "size"],
  [/_pool$/, "inputs window_shape strides padding"],
  [/Pool/, "pool_size strides padding"],
  [/^Depth/, "kernel_size strides padding"],
  [/Conv/, "filters|features kernel_size strides padding"],
];
const NNX_CONVOLUTION = "in_features out_features kernel_size strides padding";

const ROLES = {
  input: /^in_/,
  output: /^(out_|filters|units)/,
  kernel: /^(kernel_size|window_shape|pool_size)$/,
  stride: /^(strides?|size)$/,
  padding: /^padding$/,
  outputPadding: /^output_padding$/,
  dilation: /^dilation$/,
};
type Role = keyof typeof ROLES;

export class Layer {
  readonly kind: string;
  private readonly parameters: string[];

  private constructor(
    readonly call: PlainNode,
    readonly step: Step & { old?: Step },
    readonly isTorch: boolean,
  ) {
    this.kind = calledName(call);
    const isNnx = this.kind.includes("Conv") && argumentOf(call, "rngs");
    this.parameters =
      (isNnx ? NNX_CONVOLUTION : PARAMETERS.find(([kind]) => kind.test(this.kind))?.[1])?.split(" ") ?? [];
  }

  /** The layers of the call that failed, in the order in which they ran. */
  static all(situation: Situation): Layer[] {
    const isTorch = situation.problem.comparison.target.framework.name === "pytorch";
    return (isTorch ? situation.steps : situation.lastCall).flatMap((step) => {
      const isLayer = (step.leaf || !isTorch) && /conv|pool|upsampling|linear|dense/i.test(step.op);
      const call = isLayer && situation.callFrom(step.leaf ? step.built : step.site, KINDS);
      return call ? [new Layer(call, step, isTorch)] : [];
    });
  }

  /** Those with a window, the latest first, and each once however often its line ran. */
  static windows(situation: Situation): Layer[] {
    const all = Layer.all(situation).filter(({ kind }) => !/^(Dense|Linear)$/.test(kind));
    // The first time that a shared line went wrong says the most.
    return [...new Map(all.toReversed().map((layer) => [layer.call, layer])).values()].slice(0, MOST_LAYERS);
  }

  private position(role: Role): number {
    return this.parameters.findIndex((name) => ROLES[role].test(name));
  }

  get(role: Role): PlainNode | undefined {
    return argumentOf(this.call, this.parameters[this.position(role)] ?? "", this.position(role));
  }

  /** Nothing where it is so already. */
  set(role: Role, value: string | number): FileSplice[] {
    const [name, position] = [this.parameters[this.position(role)], this.position(role)];
    const isAlready = (this.get(role)?.text ?? (role === "stride" ? "" : "0")) === String(value);
    return !name || isAlready ? [] : [withArgument(this.call, name, String(value), position)];
  }

  /** The length of one of the axes that the window moves along, before and after a step. */
  sidesOf({ inputs: [input], output }: Step = this.step): [number, number] {
    return [input?.at(this.isTorch ? -1 : 1) ?? NaN, output?.shape.at(this.isTorch ? -1 : 1) ?? NaN];
  }

  get enlarges(): boolean {
    return /Transpose|^UpSampling/.test(this.kind);
  }

  /** By how much it scales its input; not a number where the code computes that. */
  get scale(): number {
    const given = this.get("stride") ?? (this.kind.includes("Pool") ? this.get("kernel") : undefined);
    return given ? Number(/^[([]?\s*(\d+)/.exec(given.text)?.[1]) : /Pool|^UpSampling/.test(this.kind) ? 2 : 1;
  }
}

/** The two sizes, smaller first, where the failing step's operands differ on an axis that windows move along. */
export function unequalSides({ step, problem }: Situation): [number, number] | undefined {
  const isTorch = problem.comparison.target.framework.name === "pytorch";
  const [left = [], right = []] = (step?.inputs ?? []).map((shape) => (isTorch ? shape.slice(2) : shape.slice(1, -1)));
  const axis = left.findIndex((size, index) => size !== right[index]);
  const [a = 0, b = 0] = [left[axis], right[axis]];
  return left.length === right.length && Math.min(a, b) > 0 ? [Math.min(a, b), Math.max(a, b)] : undefined;
}
