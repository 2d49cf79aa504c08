import { appendItem } from "../../../python/edits.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { referencesTo } from "../../../python/source-file.ts";
import { gathered } from "../../repair/arguments.ts";
import { rewriteConstant, write } from "../../repair/writing.ts";
import { type Constraint, dropping, type Inspection, wrapped } from "./inspection.ts";

const LOADER = /^torch\.utils\.data\.DataLoader$/;

/** Whether what `torch.load` returns is then used as a model, which only a full unpickling can give. */
function isUsedAsModel({ call, file }: Inspection): boolean {
  const hasModelMethod = (use: PlainNode): boolean =>
    use.field === "object" && /\.(eval|train|(named_)?parameters)$/.test(use.parent?.text ?? "");
  const isLoaded = (use: PlainNode): boolean => {
    const [binding, ...others] = file.scopes.reaching(use.text, use);
    return binding?.value === call && others.length === 0;
  };
  const uses = referencesTo(file, call.parent?.child("left")?.text ?? "");
  return hasModelMethod(call) || uses.some((use) => hasModelMethod(use) && isLoaded(use));
}

function unbuiltTransform({ positional, evaluate }: Inspection): PlainNode | undefined {
  return positional[0]?.children.find((node) => {
    const value = positional[0]?.type === "list" ? evaluate(node) : undefined;
    return value?.kind === "class" && value.scope.startsWith("torchvision.transforms.");
  });
}

export const TORCH_TRAINING_CONSTRAINTS: Constraint[] = [
  {
    names: LOADER,
    isBroken: ({ constant, isSet }) => constant("shuffle") === true && isSet("sampler"),
    needs: "takes `sampler` or `shuffle=True`, and not both",
    patches: dropping("shuffle"),
  },
  {
    names: LOADER,
    isBroken: ({ constant, number, isSet }) =>
      isSet("batch_sampler") &&
      (number("batch_size") > 1 || constant("shuffle") === true || constant("drop_last") === true),
    needs: "takes no `batch_size`, `shuffle` or `drop_last` beside `batch_sampler`",
    patches: dropping("batch_size", "shuffle", "drop_last"),
  },
  {
    names: LOADER,
    isBroken: ({ constant, number }) => constant("persistent_workers") === true && number("num_workers") === 0,
    needs: "needs `num_workers` above 0 for `persistent_workers`",
    patches: dropping("persistent_workers"),
  },
  {
    names: LOADER,
    isBroken: ({ since, isSet, number }) => since("2") && isSet("prefetch_factor") && number("num_workers") === 0,
    needs: "needs `num_workers` above 0 for `prefetch_factor`",
    patches: dropping("prefetch_factor"),
  },
  {
    names: /^torch\.optim\.SGD$/,
    isBroken: ({ constant, number }) =>
      constant("nesterov") === true && (number("momentum") <= 0 || number("dampening") > 0),
    needs: "needs a `momentum` and no `dampening` for `nesterov`",
  },
  {
    names: /^torch\.optim\.(AdamW?|SGD)$/,
    isBroken: ({ constant }) => constant("fused") === true && constant("foreach") === true,
    needs: "takes `fused` or `foreach`, and not both",
    patches: dropping("foreach"),
  },
  {
    names: /^torch\.optim\.Optimizer$/,
    isBroken: ({ evaluate, node }) => evaluate(node("params"))?.kind === "function",
    needs: "gets a method where it needs the parameters that the method returns",
    patches: ({ node }) => wrapped(node("params"), "", "()"),
  },
  {
    names: /^torch\.optim\.Adam\w*$/,
    isBroken: ({ number }) => number("betas") >= 0,
    needs: "takes `betas` as a pair",
    patches: ({ node }) => wrapped(node("betas"), "(", ", 0.999)"),
  },
  {
    names: /\.lr_scheduler\.ReduceLROnPlateau$/,
    isBroken: ({ number }) => number("factor") >= 1,
    needs: "needs `factor` to be below 1",
  },
  {
    names: /\.lr_scheduler\.OneCycleLR$/,
    isBroken: ({ constant }) =>
      constant("total_steps") === null && (constant("epochs") === null || constant("steps_per_epoch") === null),
    needs: "needs `total_steps`, or both `epochs` and `steps_per_epoch`",
  },
  {
    names: /^torch\.load$/,
    isBroken: (call) =>
      call.since("2.6") &&
      call.constant("weights_only") === null &&
      !call.node("pickle_module") &&
      !/safe_globals/.test(call.file.text) &&
      isUsedAsModel(call),
    needs: "loads a whole model only with `weights_only=False`, which runs whatever code the file holds",
    patches: ({ call }) => [[appendItem(call, "weights_only=False")]],
  },
  {
    names: /^torchvision\.transforms\.(v2\.)?GaussianBlur$/,
    isBroken: ({ number }) => number("kernel_size") % 2 === 0,
    needs: "needs an odd `kernel_size`",
    patches: ({ evaluate, node, number }) => rewriteConstant(evaluate(node("kernel_size")), number("kernel_size") + 1),
  },
  {
    names: /^torchvision\.transforms\.(Resize|RandomResizedCrop|functional\.resize)$/,
    isBroken: ({ constant }) => typeof constant("interpolation") === "string",
    needs: "takes `interpolation` as an `InterpolationMode`",
    patches: ({ file, call, node, constant }) =>
      write(
        { file, node: node("interpolation") ?? call },
        `torchvision.transforms.InterpolationMode.${String(constant("interpolation")).toUpperCase().replace("-", "_")}`,
      ),
  },
  {
    names: /^torchvision\.models\.[a-z]\w+$/,
    isBroken: ({ constant }) => /^(imagenet|default|pretrained)$/.test(String(constant("weights"))),
    needs: 'takes as `weights` the name of a set, such as "DEFAULT"',
    patches: ({ evaluate, node }) => rewriteConstant(evaluate(node("weights")), "DEFAULT"),
  },
  {
    names: /^torchvision\.transforms\.(v2\.)?Resize$/,
    isBroken: ({ number }) => number("interpolation") > 5,
    needs: "takes height and width as one tuple",
    patches: ({ positional }) => gathered(positional, "()"),
  },
  {
    names: /^torchvision\.transforms\.(v2\.)?Compose$/,
    isBroken: (call) => unbuiltTransform(call) !== undefined,
    needs: "gets a transform's class where it needs the transform",
    patches: (call) => wrapped(unbuiltTransform(call), "", "()"),
  },
];
