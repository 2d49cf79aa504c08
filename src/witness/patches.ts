/** A patch is offered only after the witness passed with it, and what passed without it still did. */
import type { ChangedLines } from "../diagnose/changed-lines.ts";
import type { Evidence } from "../diagnose/verdicts/table.ts";
import type { Edit, Fix } from "../finding/finding.ts";
import { nodesOnLine } from "../python/statements.ts";
import { Draft } from "../repair/draft.ts";
import { SILENCING, silences } from "../repair/llm/intent.ts";
import { apiFaultIn } from "../repair/llm/real-apis.ts";
import { isTestFile } from "../source/file-kinds.ts";
import { passed, type Run, traceOf, type Witness } from "../trace/protocol.ts";
import type { Bench } from "./bench.ts";
import { passes, repeating } from "./executor.ts";
import { errorText } from "./verdicts.ts";

const MOST_BYSTANDERS = 2;
const SLOWEST_BYSTANDER_MILLISECONDS = 5000;

export interface Mend extends Fix {
  at: NonNullable<Evidence["mendedAt"]>;
}

export function touches({ lines, removed }: ChangedLines, { path, line, endLine }: Edit, margin = 0): boolean {
  const places = [
    ...lines.map(({ path, row }) => ({ path, ...row })),
    ...removed.map((at) => ({ ...at, endLine: at.line })),
  ];
  return places.some((at) => at.path === path && at.line <= endLine + margin && line - margin <= at.endLine);
}

async function placeOf({ change, changes }: Bench, edits: readonly Edit[]): Promise<Mend["at"]> {
  if (edits.some((edit) => touches(changes, edit))) return "line";
  for (const edit of edits) {
    const module = await new Draft(change.head).module(edit.path);
    const [node] = module ? nodesOnLine(module, edit.line) : [];
    const { line, endLine } = node?.above("class_definition") ?? node?.above("function_definition") ?? edit;
    if (touches(changes, { ...edit, line, endLine }, 1)) return "definition";
  }
  return "elsewhere";
}

async function objectionTo(bench: Bench, draft: Draft, edits: readonly Edit[]): Promise<string | undefined> {
  if (silences(edits)) return SILENCING;
  if (edits.some(({ path }) => isTestFile(path))) return "it edits a test";
  const [before = 0, after] = [bench.changes, await bench.changes.with(draft.patch)].map(
    ({ lines, removed }) => new Set([...lines.map(({ row }) => row), ...removed]).size,
  );
  if (before > 2 && after === 0) return "it takes back the whole change";
  return apiFaultIn(draft, bench.change.head, bench.installed);
}

/** The quickest traced runs that passed and ran a patched file. A string names one that the patch breaks. */
async function bystandersWith({ executor, soundRuns }: Bench, { patch }: Draft): Promise<string | number> {
  const concerned = soundRuns
    .filter(({ run }) => [...run.classes, ...run.reached].some(({ path }) => patch.has(path)))
    .filter(({ milliseconds }) => milliseconds < SLOWEST_BYSTANDER_MILLISECONDS)
    .toSorted((a, b) => a.milliseconds - b.milliseconds)
    .slice(0, MOST_BYSTANDERS);
  const results = await Promise.all(
    concerned.map(async ({ run }) => {
      const tracer = executor.tracer.until(executor.deadline);
      const brokenIn = ({ traces }: Run) => traces.find(({ failure, key }) => failure && passed(traceOf(run, key)));
      let again = await tracer.run(patch, { build: run.build, calls: run.calls });
      // Inputs that we solved from the layers follow the layers.
      if (brokenIn(again)?.stated === false) again = await tracer.run(patch, { build: run.build, search: true });
      const broken = brokenIn(again);
      return broken ? `it breaks ${broken.model?.name ?? run.build.path}` : again.traces.every(passed);
    }),
  );
  return results.find((each) => typeof each === "string") ?? results.filter(Boolean).length;
}

/** A string says why the patch is no good. `others` passed without it. */
export async function verifyPatch(
  bench: Bench,
  draft: Draft,
  witness: Witness,
  others: readonly Witness[],
): Promise<Mend | string> {
  const edits = await draft.edits();
  const objection = await objectionTo(bench, draft, edits);
  if (objection) return objection;
  const [[own, ...rest], bystanders] = await Promise.all([
    bench.executor.execute(draft.patch, [...repeating([witness], "pass"), ...repeating(others, "failure")]),
    bystandersWith(bench, draft),
  ]);
  if (!own || !passes(own)) {
    const place = own?.frames.slice(-1).map(({ path, line }) => ` at ${path}:${line}`) ?? "";
    return `the witness still fails with it${place}: ${own?.status === "passed" ? "in some runs" : own && errorText(own)}`;
  }
  if (typeof bystanders === "string") return bystanders;
  const broken = rest.find(({ status, isSteady }) => isSteady && ["raised", "refused", "assertion"].includes(status));
  if (broken) return `it breaks another witness: ${errorText(broken)}`;
  const count = rest.filter(passes).length + bystanders;
  const also = count > 0 ? `, and so ${count === 1 ? "does 1 other run" : `do ${count} other runs`}` : "";
  return { edits, verifiedBy: `the witness passes with it${also}`, at: await placeOf(bench, edits) };
}
