import { argumentOf, argumentsOf, calledName, callOf } from "../../../python/call-arguments.ts";
import { appendItem, before, type FileSplice, replace, statementBefore, suffixed } from "../../../python/edits.ts";
import { isNamed } from "../../../python/names.ts";
import type { PlainNode } from "../../../python/plain-tree.ts";
import { spell } from "../../../python/spelling.ts";
import { suggests } from "../../../python/vocabulary.ts";
import type { Strategy } from "../../strategy.ts";

function obedient(call: PlainNode): FileSplice | undefined {
  const [name, use] = [calledName(call), callOf(call)];
  if (isNamed(call.child("function"), /functional\.\w*dropout(\dd)?$/)) {
    const flag = argumentOf(call, "training", 2);
    return !flag
      ? appendItem(call, "training=self.training")
      : flag.is("true")
        ? replace(flag, "self.training")
        : undefined;
  }
  const rate = name === "scaled_dot_product_attention" && argumentOf(call, "dropout_p", 4);
  if (rate && !rate.text.includes("training")) return replace(rate, `${rate.text} if self.training else 0.0`);
  if (!/^Dropout(\dd)?$/.test(name)) return undefined;
  if (!use) return suffixed(call, ".train(self.training)");
  const operands = [...argumentsOf(use).positional, ...(call.child("arguments")?.children ?? [])].map(
    ({ text }) => text,
  );
  return replace(
    use,
    `${spell(call, `torch.nn.functional.${name.toLowerCase()}`)}(${operands.join(", ")}, training=self.training)`,
  );
}

/** Makes dropout obey `self.training`, everywhere in the method where it was seen. */
export const followTrainingMode: Strategy = {
  id: "follow-training-mode",
  frameworks: ["pytorch"],
  handles: ["dropout-function", "dropout-attention", "dropout-layer", "dropout-draw", "dropout-forced"],
  tier: "mends",
  examples: {
    module:
      "self.body = nn.Linear(7, 6)\n<<|x = F.dropout(x, 0.2)|x = F.dropout(x, 0.2, training=self.training)>>\nreturn self.body(x)",
  },
  propose(situation) {
    const [seen] = situation.nodesAt(situation.sites[0], "call");
    const method = seen?.above("function_definition");
    if (!method || method.child("name")?.text === "__init__") return [];
    if (!situation.hint("dropout-draw")) return [method.find("call").flatMap((call) => obedient(call) ?? [])];
    const branch = seen?.above("if_statement");
    const condition = branch?.child("alternative") ? undefined : branch?.child("condition");
    const isSwitch = condition && suggests(condition.text, "rate") && !/\bor\b|rand/.test(condition.text);
    return isSwitch ? [before(condition, "self.training and ")] : [];
  },
};

/** Starts each turn of the loop in training mode. */
export const resumeTrainingMode: Strategy = {
  id: "resume-training-mode",
  frameworks: ["pytorch"],
  handles: ["no-train"],
  tier: "adds",
  examples: {
    step: `self.head = nn.Linear(7, 2)
      return self.head(F.dropout(x, 0.5, self.training))
      ---
      <<||net.train()>>
      optimizer.zero_grad()
      F.cross_entropy(net(x), y).backward()
      optimizer.step()
      <<|net.eval()(x)>>`,
  },
  propose(situation) {
    const { site, name } = situation.hint("no-train") ?? {};
    const first = situation.nodesAt(site)[0]?.above("for_statement", "while_statement")?.child("body")?.children[0];
    return first && name ? [statementBefore(first, `${name}.train()`)] : [];
  },
};
