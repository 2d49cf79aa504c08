import { compareVersions } from "../../environment/pins-version.ts";
import { after, before, indentOf, replace } from "../../python/edits.ts";
import type { PlainNode } from "../../python/plain-tree.ts";
import { referencesTo } from "../../python/source-file.ts";
import { ancestry, libraryBases } from "../../values/classes.ts";
import { libraryOf } from "../../values/database/library.ts";
import type { Evaluator } from "../../values/evaluator.ts";
import { parametersOf } from "../../values/signatures.ts";
import { type Place, TORCH_MODULE } from "../../values/value.ts";
import type { Fault, Patch } from "../fault.ts";
import { hookMisfit, LIGHTNING_HOOK } from "./lightning-hooks.ts";

/** Methods that a library calls with more arguments than it used to, in the order in which it added them. */
const GROWN: Record<string, string[]> = {
  "transformers.Trainer.compute_loss": ["num_items_in_batch"],
  "transformers.Trainer.training_step": ["num_items_in_batch"],
  "transformers.Trainer.log": ["start_time"],
};

/** Lightning no longer collects each step's outputs, so the new hooks do. */
function epochHookPatches({ file, node }: Place, method: PlainNode, stage: string): Patch[] {
  const [name, parameters, body] = ["name", "parameters", "body"].map((field) => method.child(field));
  const hook = (event: string): string => `on_${stage === "training" ? "train" : stage}_${event}`;
  const isTaken = (event: string): boolean => file.scopes.boundIn(node, hook(event)).length > 0;
  const outputs = /^\w+/.exec(parameters?.children[1]?.text ?? "")?.[0] ?? "";
  const first = body?.children.find((statement) => statement.children[0]?.type !== "string");
  if (!name || !parameters || !body || !first || method.parent?.type !== "block") return [];
  if (name.text !== hook("epoch_end") && isTaken("epoch_end")) return [];
  if (referencesTo(file, name.text).length > 0) return [];
  const renamed = [replace(name, hook("epoch_end")), replace(parameters, "(self)")];
  if (!referencesTo(file, outputs).some((use) => body.contains(use))) return [renamed];
  if (isTaken("epoch_start") || isTaken("batch_end")) return [];
  const [outer, inner, list] = [indentOf(method), indentOf(first), `self.${stage}_step_outputs`];
  const collect = [
    `def ${hook("epoch_start")}(self):\n${inner}${list} = []\n\n${outer}`,
    `def ${hook("batch_end")}(self, outputs, batch, batch_idx, dataloader_idx=0):\n${inner}${list}.append(outputs)\n\n${outer}`,
  ];
  return [[before(method, collect.join("")), ...renamed, before(first, `${outputs} = ${list}\n${inner}`)]];
}

/** Checks the methods by which a project's class plugs into a library's. */
export function checkHooks(evaluator: Evaluator, place: Place): Fault[] {
  const { api } = evaluator;
  const { file, node } = place;
  const methods = file.scopes
    .allIn(node)
    .filter(
      ({ kind, name }) =>
        kind === "definition" &&
        (LIGHTNING_HOOK.test(name) || /_epoch_end$|^(training_step|compute_loss|log)$/.test(name)),
    );
  const bases = methods.length > 0 ? libraryBases(evaluator, place).flatMap((scope) => api.lineage(scope)) : [];
  const isLightning2 = (base: string): boolean =>
    libraryOf(base).endsWith("lightning") && compareVersions(api.releaseOf(libraryOf(base)) ?? "0", "2") >= 0;
  return methods.flatMap(({ name, node: method }) => {
    const parameters = method.child("parameters")?.children ?? [];
    const fault = (
      base: string,
      rule: Fault["rule"],
      complaint: string,
      patches: () => Patch[] = () => [],
    ): Fault[] => {
      const library = libraryOf(base);
      const message = (version: string): string => `${version} ${complaint}`;
      return [
        {
          file,
          node: method.child("name") ?? method,
          rule,
          library,
          subject: complaint,
          message,
          exact: true,
          attested: true,
          patches,
        },
      ];
    };
    const lightning = bases.find((base) => base.endsWith(".LightningModule") && isLightning2(base));
    const stage = /^(training|validation|test)_epoch_end$/.exec(name)?.[1];
    if (lightning && stage) {
      return fault(lightning, "removed-api", `refuses a module that defines \`${name}\``, () =>
        epochHookPatches(place, method, stage),
      );
    }
    if (lightning && name === "training_step" && parameters.some(({ text }) => /^optimizer_idx\b[^=]*$/.test(text))) {
      return fault(
        lightning,
        "removed-api",
        "no longer passes `optimizer_idx` to `training_step`; several optimizers need manual optimization",
      );
    }
    const declaring = bases.findLast((base) => isLightning2(base) && api.own(base, name));
    const hook = declaring && LIGHTNING_HOOK.test(name) ? api.own(declaring, name)?.signatures?.[0] : undefined;
    const misfit = hook && hookMisfit(file, method, parametersOf(hook.parameters));
    if (declaring && misfit) {
      const ending = /^on_(train|validation|test)_epoch_end$/.exec(name)?.[1];
      const collects = lightning && ending && parameters.length === 2;
      return fault(declaring, "wrong-arguments", misfit.complaint, () =>
        collects ? epochHookPatches(place, method, ending) : misfit.patches,
      );
    }
    const last = parameters.at(-1);
    return bases.flatMap((base) => {
      const stated = parametersOf(api.own(base, name)?.signatures?.[0]?.parameters ?? []).named;
      const added = GROWN[`${base}.${name}`]?.find((each) => stated.some((parameter) => parameter.name === each));
      if (
        !added ||
        !last ||
        parameters.length > stated.length ||
        parameters.some(({ text }) => text.startsWith("*") || text.startsWith(added))
      )
        return [];
      return fault(base, "wrong-arguments", `passes \`${added}\` to \`${name}\`, which does not take it`, () => [
        [after(last, `, ${added}=None`)],
      ]);
    });
  });
}

/** `self.device = …` in a subclass of a class where that is a property with no setter. */
export function checkReadOnly(evaluator: Evaluator, place: Place): Fault[] {
  const { file, node } = place;
  const order = ancestry(evaluator, place);
  const base = order.at(-1);
  const own = order.slice(0, -1).filter((each) => typeof each === "object");
  if (typeof base !== "string" || own.length < order.length - 1) return [];
  return [...file.scopes.attributeStores].flatMap(([name, stores]): Fault[] => {
    const store = stores.find(({ owner }) => owner.text === "self" && owner.above("class_definition") === node);
    if (!store || !evaluator.api.entry(base, name)?.readOnly) return [];
    const stored = evaluator.value(file, store.value);
    // torch files a submodule away without going through the property.
    const isSubmodule =
      stored?.kind === "projectInstance" ||
      (stored?.kind === "instance" && evaluator.api.lineage(stored.scope).includes(TORCH_MODULE));
    if (
      isSubmodule ||
      own.some((each) => each.file.scopes.boundIn(each.node, name).length > 0 || /__setattr__/.test(each.node.text))
    )
      return [];
    const subject = `${base}.${name}`;
    const message = (version: string): string => `\`${subject}\` is a property that cannot be assigned in ${version}`;
    const at = store.owner.parent ?? node;
    const { value } = store;
    const patches = (): Patch[] =>
      name === "hparams" && value && at.parent
        ? [[replace(at.parent, `self.save_hyperparameters(${value.text})`)]]
        : [];
    return [
      {
        file,
        node: at,
        rule: "unknown-api",
        library: libraryOf(base),
        subject,
        message,
        exact: true,
        attested: false,
        patches,
      },
    ];
  });
}
