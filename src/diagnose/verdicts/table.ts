/** What is concluded from one trace of head: the first row that fits holds. docs/decisions.md is made from this. */
import type { Severity } from "../../finding/finding.ts";
import type { RuleName } from "../../finding/rules.ts";
import { newStumble } from "../../trace/compare.ts";
import { isOneSample, passed } from "../../trace/protocol.ts";
import { factIn } from "../../trace/schema/facts.ts";
import type { Judgement } from "../problem.ts";
import { outputsText } from "../traces.ts";
import {
  blamesCaller,
  broadcastsOneSample,
  isProven,
  isStated,
  losesBatchAxis,
  refusesDeclaredImages,
  refusesOurInputs,
} from "./proofs.ts";
import { refusesEverything } from "./refusals.ts";
import {
  withFullBatches,
  withNewInput,
  withOtherArguments,
  withOtherFreeSizes,
  withoutTolerance,
} from "./second-look.ts";
import type { Seen } from "./seen.ts";

export interface VerdictRow {
  name: string;
  when: string;
  /** Nothing for a row that holds nothing against the change. */
  severity?: Severity;
  /** Left out where it is the failure's own: `shape-mismatch` or `runtime-error`. */
  rule?: RuleName;
  blamesFailingLine?: boolean;
  /** A judgement, from a second look, takes the place of the first runs. */
  fits(seen: Seen): boolean | Promise<boolean | Judgement | undefined>;
}

const LACKS_AN_ATTRIBUTE: VerdictRow = {
  name: "script-lacks-attribute",
  when: "A script that ran on base now asks its options, a tensor or an object of the project's for an attribute that is not there.",
  severity: "error",
  rule: "runtime-error",
  fits: withoutTolerance,
};

export const VERDICTS: Record<"skipped" | "passed" | "failed", VerdictRow[]> = {
  skipped: [
    {
      name: "no-longer-runs",
      when: "It ran on base, and now lacks a package or a file, or passes a limit.",
      severity: "warning",
      rule: "model-skipped",
      fits: ({ head, base, comparison, isFlipped }) =>
        (head.skipped?.kind === "lacking" || head.skipped?.kind === "stopped") &&
        passed(base) &&
        !!comparison.base?.traces.some((trace) => trace.subject && passed(trace)) &&
        !isFlipped,
    },
  ],
  passed: [
    LACKS_AN_ATTRIBUTE,
    {
      name: "loses-a-batch-of-one",
      when: "A bare `squeeze()` now takes the batch axis, but only in a batch of one.",
      severity: "warning",
      rule: "batch-axis-lost",
      fits: (seen) => losesBatchAxis(seen) && isOneSample(seen.head),
    },
    {
      name: "loses-the-batch",
      when: "Base returns a row for each sample, and head does not.",
      severity: "error",
      rule: "batch-axis-lost",
      fits: losesBatchAxis,
    },
    {
      name: "other-output",
      when: "An output has another shape than on base.",
      severity: "note",
      rule: "output-changed",
      fits: ({ head, base, isFlipped, comparison }) =>
        head.key === head.subject &&
        !!base &&
        passed(base) &&
        outputsText(base) !== outputsText(head) &&
        !isFlipped &&
        !newStumble(comparison),
    },
  ],
  failed: [
    { ...LACKS_AN_ATTRIBUTE },
    {
      name: "script-stumbles",
      when: "A script fails outside its models, neither in a tensor operation nor over an output that changed.",
      fits: (seen) => seen.head.failure?.phase === "caller" && !blamesCaller(seen),
    },
    {
      name: "example-is-stale",
      when: "An example of the README fails in its own lines, or is refused: the change may mean to be used otherwise.",
      fits: ({ head: { failure }, comparison: { target }, isRefusal }) =>
        !!target.example && (isRefusal || failure?.frames.at(-1)?.path === target.path),
    },
    {
      name: "failed-before",
      when: "Base fails the same way, or with the same kind of error in the same statement, and the call is stated or the failure is proven.",
      severity: "note",
      fits: (seen) => seen.isOld && (isStated(seen) || isProven(seen)),
    },
    {
      name: "refuses-our-flag",
      when: "We flipped a flag, and the code refuses it or wants another input with it.",
      fits: ({ head, isFlipped, mismatch, isRefusal }) =>
        isFlipped && !mismatch && (isRefusal || !!factIn(head.failure, "missing-value")),
    },
    {
      name: "needs-full-batches",
      when: "A script fails with the batches that we made smaller, and passes with its own.",
      fits: withFullBatches,
    },
    { name: "stated", when: "The repository itself builds and calls it so.", severity: "error", fits: isStated },
    {
      name: "proven",
      when: "No input could help: a name is undefined, or both sizes come from the code.",
      severity: "error",
      fits: isProven,
    },
    {
      name: "refuses-declared-images",
      when: "A new model fails on the size of image that its script declares.",
      severity: "error",
      fits: refusesDeclaredImages,
    },
    {
      name: "new-and-fails-on-one",
      when: "A new model passes with several samples and fails, without meaning to, with one.",
      severity: "warning",
      fits: ({ head, base, isRefusal }) => isOneSample(head) && !base && !isRefusal,
    },
    {
      name: "works-for-one-sample",
      when: "The project's call passes with its one sample. With more, a changed line takes the batch for another axis.",
      severity: "warning",
      blamesFailingLine: true,
      fits: broadcastsOneSample,
    },
    {
      name: "no-evidence",
      when: "We made the call up, and base is absent or fails on it too.",
      fits: ({ base }) => !passed(base),
    },
    {
      name: "always-raises",
      when: "It ran on base, and every call now meets a `raise` or an `assert` that cannot hold. A class may leave a method to its subclasses.",
      severity: "error",
      fits: refusesEverything,
    },
    {
      name: "needs-other-arguments",
      when: "Head works with other constructor arguments than those we made up.",
      fits: withOtherArguments,
    },
    {
      name: "takes-a-new-input",
      when: "The change edited what the input must fit, and another input works.",
      severity: "note",
      rule: "input-changed",
      fits: withNewInput,
    },
    {
      name: "needs-other-free-sizes",
      when: "Base and head both take another image size or length, and nothing in the repository fixes it.",
      fits: withOtherFreeSizes,
    },
    {
      name: "refuses-our-input",
      when: "An input of our making fails a new check, is dense where a sparse one is wanted, or is in single precision where the project converts its model.",
      fits: refusesOurInputs,
    },
    {
      name: "broke",
      when: "Base passes the same call. A stale `Linear(4096, 10)` is not excused because smaller images would fit it.",
      severity: "error",
      fits: () => true,
    },
  ],
};
