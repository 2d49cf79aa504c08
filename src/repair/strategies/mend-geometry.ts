/** Gives a convolution or a pool the padding or the stride that keeps its output the size that the rest expects. */
import { counterparts } from "../../diagnose/evidence.ts";
import { ancestry } from "../../diagnose/sizes.ts";
import { lineAt, type PlainNode } from "../../python/plain-tree.ts";
import type { Step } from "../../trace/protocol.ts";
import { constructionOf, stepsOf } from "../calls.ts";
import { asOperand } from "../size-expressions.ts";
import { type Candidate, COST, type FileSplice, type Situation, type Strategy } from "../strategy.ts";
import { argumentOf, calleeOf, replace, withArgument } from "../syntax.ts";

const LAYER = /^(Conv(Transpose)?|(Max|Avg)Pool)\dd$/;
const POSITIONS: [RegExp, string[]][] = [
  [/Transpose/, ["", "", "kernel_size", "stride", "padding", "output_padding"]],
  [/Conv/, ["", "", "kernel_size", "stride", "padding", "dilation"]],
  [/Pool/, ["kernel_size", "stride", "padding"]],
];
const MOST_LAYERS = 8;

class Layer {
  private readonly order: string[];

  constructor(
    readonly path: string,
    readonly call: PlainNode,
  ) {
    this.order = POSITIONS.find(([kind]) => kind.test(calleeOf(call)))?.[1] ?? [];
  }

  get(name: string): PlainNode | undefined {
    return argumentOf(this.call, [name], this.order.includes(name) ? this.order.indexOf(name) : Infinity);
  }

  number(name: string, fallback = NaN): number {
    return Number(this.get(name)?.text ?? fallback);
  }

  set(name: string, text: string | number): FileSplice[] {
    const isAlready = (this.get(name)?.text ?? (name === "stride" ? "" : "0")) === String(text);
    return isAlready ? [] : [withArgument(this.path, this.call, name, this.order.indexOf(name), String(text))];
  }

  /** The settings with which the output is the input divided, or for a transposed one multiplied, by the stride. */
  samePadding(): FileSplice[] {
    const [kernel, dilation] = [this.get("kernel_size"), this.get("dilation")];
    const [k, d, s] = [this.number("kernel_size"), this.number("dilation", 1), this.number("stride", 1)];
    if (!kernel) return [];
    if (calleeOf(this.call).includes("Transpose")) {
      const padding = Math.max(0, Math.ceil((k - s) / 2));
      return Number.isNaN(k + s)
        ? []
        : [...this.set("output_padding", 2 * padding - (k - s)), ...this.set("padding", padding)];
    }
    if (kernel.type === "tuple")
      return this.set(
        "padding",
        `(${kernel.children.map((side) => (side.type === "integer" ? Math.floor(Number(side.text) / 2) : `${asOperand(side)} // 2`)).join(", ")})`,
      );
    if (k % 2 === 0)
      return this.set(
        "padding",
        s === 1 && calleeOf(this.call).includes("Conv") ? '"same"' : Math.max(0, (k - (s || k)) / 2),
      );
    // Half of a kernel that is only known by name keeps the size until that kernel becomes even.
    const stride = this.get("stride")?.text ?? "1";
    if (Number.isNaN(k) && this.get("padding")?.text.includes("// 2") && !dilation) {
      const strided = `(${kernel.text} - 1) // 2`;
      const either = /^\d+$/.test(stride) ? strided : `"same" if ${stride} == 1 else ${strided}`;
      return this.set("padding", stride === "1" ? '"same"' : either);
    }
    const half = Number.isNaN(k) ? `${asOperand(kernel)} // 2` : (k - 1) / 2;
    if (d === 1 || !dilation) return this.set("padding", half);
    if (typeof half === "string") return this.set("padding", `${asOperand(dilation)} * (${half})`);
    return this.set(
      "padding",
      Number.isNaN(d) ? (half === 1 ? dilation.text : `${half} * ${asOperand(dilation)}`) : d * half,
    );
  }
}

const side = (shape: readonly number[] | undefined): number => shape?.at(-1) ?? NaN;

/** Whether base padded the layer so that it lost no border. */
function keptItsBorder(old: Step | undefined): boolean {
  const [before, after] = [side(old?.inputs[0]), side(old?.output?.shape)];
  return [1, 2, 4].some((stride) => Math.ceil(before / stride) === after || before * stride === after);
}

function isEdited({ changes }: Situation, { path }: Layer, node: PlainNode | undefined): boolean {
  if (!node) return false;
  const [line, endLine] = [lineAt(node.source, node.start), lineAt(node.source, node.end)];
  const column = (offset: number): number => offset - node.source.lastIndexOf("\n", offset - 1) - 1;
  return changes.within({ path, line, endLine, column: column(node.start), endColumn: column(node.end) }).length > 0;
}

/** A branch that got a pool, and still passes its stride on to the layer after it, shrinks twice. */
async function withoutSecondStride({ mismatch, changes, draft, trace }: Situation): Promise<Candidate[]> {
  const [small = 0, large = 0] = [mismatch?.expected.value ?? 0, mismatch?.actual.value ?? 0].sort((a, b) => a - b);
  if (trace.failure?.step?.leaf || large < 1.7 * small) return [];
  const lines = changes.lines.filter(({ text }) => text.includes("stride")).slice(0, MOST_LAYERS);
  const nodes = await Promise.all(
    lines.map(async (line) => (await draft.nodesOn(line)).map((node) => ({ path: line.path, node }))),
  );
  return nodes.flat().flatMap(({ path, node }) => {
    const isPassed =
      node.text === "stride" &&
      node.field !== "name" &&
      /^(argument_list|keyword_argument)$/.test(node.parent?.type ?? "");
    const call = isPassed ? node.above("call") : undefined;
    return call && !/pool/i.test(calleeOf(call)) ? [{ splices: [replace(path, node, "1")], cost: COST.mends }] : [];
  });
}

export const mendGeometry: Strategy = async (situation) => {
  const { mismatch, problem, trace } = situation;
  const history = mismatch ? [mismatch.expected, mismatch.actual].flatMap(ancestry) : [];
  const isSpatial =
    history.some(({ label }) => /conv|pool/.test(label ?? "")) ||
    /too small|Kernel size|[Tt]arget size|must match the size/.test(
      trace.failure?.message ?? problem.observation?.message ?? "",
    );
  if (!isSpatial) return [];
  const steps = stepsOf(situation);
  const before = counterparts(problem.base?.steps ?? [], steps);
  const layers = new Map<PlainNode, { layer: Layer; step: Step; old?: Step }>();
  for (const [index, step] of [...steps.entries()].reverse()) {
    const call = step.leaf && /conv|pool/.test(step.op) ? await constructionOf(situation, step, LAYER) : undefined;
    // The first time that a shared line went wrong says the most.
    if (call && step.built) layers.set(call, { layer: new Layer(step.built.path, call), step, old: before[index] });
  }
  const isBranch = (trace.failure?.step?.inputs.length ?? 0) > 1 && !trace.failure?.step?.leaf;
  const candidates = [...layers.values()].flatMap(({ layer, step, old }, age): Candidate[] => {
    const shrinksMore = old
      ? side(old.inputs[0]) === side(step.inputs[0]) && side(old.output?.shape) !== side(step.output?.shape)
      : true;
    const isChanged = isEdited(situation, layer, layer.call);
    const isPaddingMeant =
      old && isEdited(situation, layer, layer.get("padding")) && !isEdited(situation, layer, layer.get("kernel_size"));
    const isLikely = shrinksMore && (old ? keptItsBorder(old) && !isPaddingMeant : isBranch && isChanged);
    const cost = (isLikely ? COST.carries - 0.5 : COST.mends + (isChanged ? 1 : 5)) + Math.min(age, MOST_LAYERS) / 20;
    const padded = isLikely || isBranch || !mismatch ? [{ splices: layer.samePadding(), cost }] : [];
    if (!isBranch || !mismatch) return padded;

    const ratio = Math.max(
      mismatch.expected.value / mismatch.actual.value,
      mismatch.actual.value / mismatch.expected.value,
    );
    const siblings = [...layers.values()].filter(
      (other) => other.layer.call.above("function_definition") === layer.call.above("function_definition"),
    );
    const strides = new Set(siblings.flatMap((other) => other.layer.get("stride")?.text ?? []));
    const isStrideKept = !isEdited(situation, layer, layer.get("stride")) || !old;
    const strided =
      ratio > 1.7 && isStrideKept && age < MOST_LAYERS && step.op.includes("conv")
        ? [...new Set([...strides, "1"])]
        : [];
    const rounded =
      step.op.includes("pool") && ratio < 1.7 ? [withArgument(layer.path, layer.call, "ceil_mode", -1, "True")] : [];
    return [
      ...padded,
      ...strided.map((stride) => ({
        splices: layer.set("stride", stride),
        cost: COST.mends + age / 10 + Number(stride === "1") / 20,
      })),
      { splices: rounded, cost: COST.adds + 1 },
    ];
  });
  return [...candidates, ...(await withoutSecondStride(situation))]
    .filter(({ splices }) => splices.length > 0)
    .sort((a, b) => a.cost - b.cost)
    .slice(0, MOST_LAYERS);
};
